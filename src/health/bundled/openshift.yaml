# Each router that takes the route reports on its own.
- group: route.openshift.io
  kinds: [Route]
  rule:
    failed: >-
      status.?ingress.orValue([]).exists(i, i.?conditions.orValue([]).exists(c, c.type == 'Admitted' && c.status == 'False'))
    current: >-
      size(status.?ingress.orValue([])) > 0 &&
      status.ingress.all(i, i.?conditions.orValue([]).exists(c, c.type == 'Admitted' && c.status == 'True'))
# As with a Deployment, the reason of Progressing says whether the last rollout has ended.
- group: apps.openshift.io
  kinds: [DeploymentConfig]
  rule:
    suspended: >-
      spec.?paused.orValue(false)
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Progressing' && c.status == 'False')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Progressing' && c.status == 'True' && c.?reason.orValue('') in ['NewReplicationControllerAvailable']) &&
      status.?availableReplicas.orValue(0) >= spec.?replicas.or(status.?replicas).orValue(0)
