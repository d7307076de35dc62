# A partition holds the update part-way on purpose.
- group: apps.kruise.io
  kinds: [CloneSet]
  rule:
    suspended: >-
      spec.?updateStrategy.?paused.orValue(false) ||
      has(status.expectedUpdatedReplicas) && status.expectedUpdatedReplicas < spec.?replicas.or(status.?replicas).orValue(1) &&
      status.?updatedReplicas.orValue(0) >= status.expectedUpdatedReplicas && status.?updatedReplicas.orValue(0) < spec.?replicas.or(status.?replicas).orValue(1)
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type in ['FailedScale', 'FailedUpdate'] && c.status == 'True') &&
      status.?updatedAvailableReplicas.or(status.?updatedReadyReplicas).orValue(0) < spec.?replicas.or(status.?replicas).orValue(1)
    current: >-
      status.?updatedAvailableReplicas.or(status.?updatedReadyReplicas).orValue(0) >= spec.?replicas.or(status.?replicas).orValue(1) && status.?replicas.orValue(0) <= spec.?replicas.or(status.?replicas).orValue(1)
- group: apps.kruise.io
  kinds: [StatefulSet]
  rule:
    suspended: >-
      spec.?updateStrategy.?rollingUpdate.?paused.orValue(false) ||
      status.?updatedReplicas.orValue(0) < spec.?replicas.or(status.?replicas).orValue(1) &&
      status.?updatedReplicas.orValue(0) >= spec.?replicas.or(status.?replicas).orValue(1) - spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type in ['FailedCreatePod', 'FailedUpdatePod'] && c.status == 'True')
    current: >-
      status.?readyReplicas.orValue(0) >= spec.?replicas.or(status.?replicas).orValue(1) && status.?updatedReplicas.orValue(0) >= spec.?replicas.or(status.?replicas).orValue(1)
- group: apps.kruise.io
  kinds: [DaemonSet]
  rule:
    suspended: >-
      spec.?updateStrategy.?rollingUpdate.?paused.orValue(false) ||
      type(spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)) == int && status.?updatedNumberScheduled.orValue(0) < status.?desiredNumberScheduled.orValue(0) &&
      status.?updatedNumberScheduled.orValue(0) >= status.?desiredNumberScheduled.orValue(0) - spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)
    current: >-
      has(status.observedGeneration) &&
      [status.?updatedNumberScheduled.orValue(0), status.?numberAvailable.orValue(0)].all(n, n >= status.?desiredNumberScheduled.orValue(0))
# As with a CronJob, an old run should not block a release.
- group: apps.kruise.io
  kinds: [AdvancedCronJob]
  rule:
    suspended: >-
      spec.?paused.orValue(false)
    current: >-
      true
