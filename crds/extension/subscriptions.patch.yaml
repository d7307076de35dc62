# Generated: UPDATE_CRDS=1 cargo test --lib crds
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/default
  value:
    observedGeneration: -1
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties/health
  value:
    description: "From best to worst: Healthy, Suspended, Progressing, Unknown, Degraded."
    enum:
    - Healthy
    - Suspended
    - Progressing
    - Unknown
    - Degraded
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties/message
  value:
    description: The cause, for people.
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties/reason
  value:
    description: The cause, in CamelCase.
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties/revision
  value:
    description: "On a row that is not Healthy: the revision that the cluster was sent."
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties/since
  value:
    description: "On a row that is not Healthy: when its health last changed."
    format: date-time
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusSummary/properties/desiredReplicas
  value:
    description: The replicas that the clusters were asked to run, in total.
    format: int32
    type: integer
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusSummary/properties/health
  value:
    description: "From best to worst: Healthy, Suspended, Progressing, Unknown, Degraded."
    enum:
    - Healthy
    - Suspended
    - Progressing
    - Unknown
    - Degraded
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/feedStatusSummary/properties/versions
  value:
    description: "What was sent to how many clusters: the five most common versions, most common first."
    items:
      properties:
        clusters:
          format: int32
          type: integer
        images:
          items:
            type: string
          type: array
        revision:
          description: The annotation statusfold.io/revision.
          type: string
      type: object
    type: array
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/aggregatedStatuses/items/properties/omittedClusters
  value:
    description: Rows left out to keep the object small. Totals still count them.
    format: int32
    type: integer
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/conditions
  value:
    description: Ready, and while that is False, either Reconciling or Stalled.
    items:
      properties:
        lastTransitionTime:
          format: date-time
          type: string
        message:
          type: string
        observedGeneration:
          format: int64
          type: integer
        reason:
          type: string
        status:
          type: string
        type:
          type: string
      type: object
    type: array
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/ledger
  value:
    description: >-
      What statusfold must remember across restarts to tell old reports from new.
      Opaque.
    type: string
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/observedGeneration
  value:
    default: -1
    description: The generation that this status describes; -1 until statusfold has written it.
    format: int64
    type: integer
- op: add
  path: >-
    /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/omittedFeeds
  value:
    description: >-
      Feeds left out to keep the object small. They still count in summary and
      conditions.
    format: int32
    type: integer
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/summary
  value:
    description: Clusters by health. A cluster's health is the worst of its feeds.
    properties:
      confirmed:
        description: Clusters that were read themselves, and had their current copies.
        format: int32
        type: integer
      degraded:
        format: int32
        type: integer
      health:
        description: "From best to worst: Healthy, Suspended, Progressing, Unknown, Degraded."
        enum:
        - Healthy
        - Suspended
        - Progressing
        - Unknown
        - Degraded
        type: string
      healthy:
        format: int32
        type: integer
      lost:
        description: >-
          Dead clusters that the scheduler has unbound. They also count in total and
          unknown.
        format: int32
        type: integer
      progressing:
        format: int32
        type: integer
      ready:
        description: Healthy clusters over all clusters, such as "1/2".
        type: string
      suspended:
        format: int32
        type: integer
      total:
        format: int32
        type: integer
      unknown:
        format: int32
        type: integer
    type: object
- op: add
  path: /spec/versions/0/additionalPrinterColumns/0
  value:
    jsonPath: .status.summary.ready
    name: READY
    type: string
- op: add
  path: /spec/versions/0/additionalPrinterColumns/1
  value:
    jsonPath: .status.summary.health
    name: HEALTH
    type: string
- op: add
  path: /spec/versions/0/additionalPrinterColumns/2
  value:
    jsonPath: .status.aggregatedStatuses[*].feedStatusSummary.versions[*].images[*]
    name: IMAGE
    priority: 1
    type: string
- op: add
  path: /spec/versions/0/additionalPrinterColumns/3
  value:
    jsonPath: .status.conditions[?(@.type=="Ready")].message
    name: MESSAGE
    priority: 1
    type: string
