# A stand-in for the CRD that Clusternet installs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    statusfold.io/stand-in: "true"
  name: subscriptions.apps.clusternet.io
spec:
  group: apps.clusternet.io
  names:
    categories:
    - clusternet
    kind: Subscription
    plural: subscriptions
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              aggregatedStatuses:
                items:
                  properties:
                    apiVersion:
                      type: string
                    feedStatusDetails:
                      items:
                        properties:
                          available:
                            type: boolean
                          clusterId:
                            pattern: "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
                            type: string
                          clusterName:
                            maxLength: 30
                            pattern: "[a-z0-9]"
                            type: string
                          replicaStatus:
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
                        type: object
                      type: array
                    feedStatusSummary:
                      properties:
                        available:
                          type: boolean
                        replicaStatus:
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
                      type: object
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  type: object
                type: array
              bindingClusters:
                items:
                  type: string
                type: array
              completedReleases:
                type: integer
              desiredReleases:
                type: integer
              replicas:
                additionalProperties:
                  items:
                    format: int32
                    type: integer
                  type: array
                type: object
              specHash:
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
