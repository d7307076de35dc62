# Generated: UPDATE_CRDS=1 cargo test --lib crds
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: statusgates.statusfold.io
spec:
  group: statusfold.io
  names:
    kind: StatusGate
    plural: statusgates
    shortNames:
    - gate
    singular: statusgate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.targetRef.kind
      name: KIND
      type: string
    - jsonPath: .spec.targetRef.name
      name: TARGET
      type: string
    - jsonPath: .status.summary.ready
      name: READY
      type: string
    - jsonPath: .status.summary.health
      name: HEALTH
      type: string
    - jsonPath: .status.aggregatedStatuses[*].feedStatusSummary.versions[*].images[*]
      name: IMAGE
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: MESSAGE
      priority: 1
      type: string
    - jsonPath: .status.revision
      name: REVISION
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].lastTransitionTime
      name: SINCE
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Ready when an application of this namespace runs everywhere, at the named
          revision.
        properties:
          spec:
            description: The application to gate on, and when it counts as Ready.
            properties:
              clusterSelector:
                description: Only the clusters with these labels are judged, as for one stage of a rollout.
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              clusters:
                description: >-
                  The clusters that must run the application. Otherwise those that the hub
                  intends.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 5000
                type: array
              confirm:
                description: Ready only when each member has been read itself, and has its copies.
                nullable: true
                type: boolean
              minHealthyClusters:
                description: "How many clusters must be Healthy for Ready: a count, or a percentage that is rounded up."
                minimum: 0.0
                nullable: true
                pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                x-kubernetes-int-or-string: true
              progressDeadline:
                description: >-
                  How long a new revision may take to become Ready before it is Stalled, such as
                  15m.
                nullable: true
                type: string
              revision:
                description: >-
                  Every copy of a feed that has the annotation statusfold.io/revision must have
                  this value.
                maxLength: 128
                minLength: 1
                nullable: true
                type: string
              selector:
                description: >-
                  Matches the labels of the applications in this namespace, and those of
                  Karmada's templates.
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              soak:
                description: How long a new revision must stay healthy before it is Ready, such as 5m.
                nullable: true
                type: string
              targetRef:
                description: An application in the gate's own namespace.
                nullable: true
                properties:
                  group:
                    description: >-
                      Needed only for a Karmada template whose kind has the name of one of the hubs'
                      own.
                    nullable: true
                    type: string
                  kind:
                    description: >-
                      Such as Subscription, ManifestWorkReplicaSet, ResourcePlacement,
                      PropagationPolicy or Deployment.
                    maxLength: 63
                    minLength: 1
                    type: string
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: set either targetRef or selector
              rule: has(self.targetRef) != has(self.selector)
          status:
            default:
              observedGeneration: -1
            description: Every cluster's report, folded into one status.
            properties:
              aggregatedStatuses:
                description: One entry per feed.
                items:
                  properties:
                    apiVersion:
                      type: string
                    feedStatusDetails:
                      description: One row per cluster.
                      items:
                        properties:
                          available:
                            description: The cluster has reported on the feed, whatever its health.
                            type: boolean
                          clusterId:
                            type: string
                          clusterName:
                            type: string
                          drift:
                            description: >-
                              Where the object in the cluster differs from the hub's. Values are left out,
                              since they can be secret.
                            properties:
                              kind:
                                description: Drift for an object that the fleet owns, Diff for one that it does not.
                                type: string
                              omittedPaths:
                                format: int32
                                type: integer
                              paths:
                                items:
                                  type: string
                                type: array
                              since:
                                format: date-time
                                type: string
                            type: object
                          health:
                            description: "From best to worst: Healthy, Suspended, Progressing, Unknown, Degraded."
                            enum:
                            - Healthy
                            - Suspended
                            - Progressing
                            - Unknown
                            - Degraded
                            type: string
                          message:
                            description: The cause, for people.
                            type: string
                          reason:
                            description: The cause, in CamelCase.
                            type: string
                          replicaStatus:
                            description: Clusternet's counters. An absent one is 0.
                            properties:
                              active:
                                format: int32
                                type: integer
                              availableReplicas:
                                format: int32
                                type: integer
                              currentReplicas:
                                format: int32
                                type: integer
                              failed:
                                format: int32
                                type: integer
                              observedGeneration:
                                format: int64
                                type: integer
                              readyReplicas:
                                format: int32
                                type: integer
                              replicas:
                                format: int32
                                type: integer
                              succeeded:
                                format: int32
                                type: integer
                              unavailableReplicas:
                                format: int32
                                type: integer
                              updatedReplicas:
                                format: int32
                                type: integer
                            type: object
                          revision:
                            description: "On a row that is not Healthy: the revision that the cluster was sent."
                            type: string
                          since:
                            description: "On a row that is not Healthy: when its health last changed."
                            format: date-time
                            type: string
                        type: object
                      type: array
                    feedStatusSummary:
                      properties:
                        available:
                          description: Every cluster has reported on the feed, whatever its health.
                          type: boolean
                        desiredReplicas:
                          description: The replicas that the clusters were asked to run, in total.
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
                        replicaStatus:
                          description: Clusternet's counters. An absent one is 0.
                          properties:
                            active:
                              format: int32
                              type: integer
                            availableReplicas:
                              format: int32
                              type: integer
                            currentReplicas:
                              format: int32
                              type: integer
                            failed:
                              format: int32
                              type: integer
                            observedGeneration:
                              format: int64
                              type: integer
                            readyReplicas:
                              format: int32
                              type: integer
                            replicas:
                              format: int32
                              type: integer
                            succeeded:
                              format: int32
                              type: integer
                            unavailableReplicas:
                              format: int32
                              type: integer
                            updatedReplicas:
                              format: int32
                              type: integer
                          type: object
                        versions:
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
                      type: object
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    omittedClusters:
                      description: Rows left out to keep the object small. Totals still count them.
                      format: int32
                      type: integer
                  type: object
                type: array
              completedReleases:
                description: Clusters where every feed is Healthy.
                format: int32
                type: integer
              conditions:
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
              history:
                description: The last ten revisions, newest first.
                items:
                  properties:
                    images:
                      description: The images that were sent with this revision.
                      items:
                        type: string
                      type: array
                    outcome:
                      description: Superseded is for a revision that was replaced while Progressing.
                      enum:
                      - Progressing
                      - Ready
                      - Stalled
                      - Superseded
                      type: string
                    readyAt:
                      format: date-time
                      type: string
                    revision:
                      type: string
                    startedAt:
                      format: date-time
                      type: string
                  type: object
                type: array
              knownClusters:
                description: "For an event source: the clusters that must answer again after a restart."
                items:
                  type: string
                type: array
              ledger:
                description: >-
                  What statusfold must remember across restarts to tell old reports from new.
                  Opaque.
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until statusfold has written it.
                format: int64
                type: integer
              omittedFeeds:
                description: >-
                  Feeds left out to keep the object small. They still count in summary and
                  conditions.
                format: int32
                type: integer
              revision:
                description: The revision that this status is about.
                type: string
              summary:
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
            type: object
        required:
        - spec
        title: StatusGate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
