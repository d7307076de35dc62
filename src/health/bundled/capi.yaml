# The check itself is fine while its machines are not, and only the counters say so.
- group: cluster.x-k8s.io
  kinds: [MachineHealthCheck]
  rule:
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'RemediationAllowed' && c.status == 'False')
    current: >-
      status.?currentHealthy.orValue(0) >= status.?expectedMachines.orValue(0)
