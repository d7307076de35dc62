# Generated: UPDATE_CRDS=1 cargo test --lib crds
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: healthrules.statusfold.io
spec:
  group: statusfold.io
  names:
    kind: HealthRule
    plural: healthrules
    singular: healthrule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.group
      name: GROUP
      type: string
    - jsonPath: .spec.kind
      name: KIND
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: READY
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          How statusfold reads the status of one kind. It wins over built-in and bundled
          rules.
        properties:
          spec:
            description: |-
              CEL expressions over metadata and spec, as sent, and status, as reported. They are tested in the
              order suspended, inProgress, failed, current; no match is Progressing.
            properties:
              current:
                description: True when the object is Healthy.
                nullable: true
                type: string
              failed:
                description: True when the object is Degraded.
                nullable: true
                type: string
              group:
                default: ""
                description: >-
                  The kind's API group; empty for the core group. Here and in kind, * stands for
                  any text.
                type: string
              inProgress:
                description: True when the object is Progressing.
                nullable: true
                type: string
              kind:
                minLength: 1
                type: string
              lua:
                description: An Argo CD health script, in place of the CEL fields.
                nullable: true
                type: string
              message:
                description: A string that explains a verdict other than Healthy.
                nullable: true
                type: string
              suspended:
                description: True when the object is Suspended.
                nullable: true
                type: string
            required:
            - kind
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: Ready says whether the rule compiles and is in use.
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
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until statusfold has written it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: HealthRule
        type: object
    served: true
    storage: true
    subresources:
      status: {}
