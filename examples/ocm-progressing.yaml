# For a Deployment's entry in manifestConfigs. A stepwise rollout of a ManifestWorkReplicaSet waits for this condition.
conditionRules:
- condition: Progressing
  type: CEL
  celExpressions:
  - >-
    !(has(object.status.updatedReplicas) && has(object.status.availableReplicas)
    && object.status.observedGeneration == object.metadata.generation
    && object.status.updatedReplicas == object.spec.replicas
    && object.status.replicas == object.spec.replicas
    && object.status.availableReplicas == object.spec.replicas)
