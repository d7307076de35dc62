# Available has the third value Degraded while only some pods are ready.
- group: monitoring.coreos.com
  kinds: [Prometheus, Alertmanager, ThanosRuler]
  rule:
    suspended: >-
      spec.?paused.orValue(false)
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'False')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
      status.?updatedReplicas.orValue(0) >= status.?replicas.orValue(0)
