# Active=False only means that there is no load. Fallback means that a trigger keeps failing.
# HPAMetricsUnavailable lasts some 30 s in every rollout, while new pods have no metrics.
- group: keda.sh
  kinds: [ScaledObject, ScaledJob]
  rule:
    suspended: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Paused' && c.status == 'True')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' && c.?reason.orValue('') != 'HPAMetricsUnavailable') ||
      status.?conditions.orValue([]).exists(c, c.type == 'Fallback' && c.status == 'True') ||
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown' && c.?reason.orValue('') == 'PartialTriggerError')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
