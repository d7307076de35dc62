# Health is Unknown for a kind that Karmada has no test for.
- group: work.karmada.io
  kinds: [ResourceBinding, ClusterResourceBinding]
  rule:
    failed: >-
      status.?aggregatedStatus.orValue([]).exists(s, s.?health.orValue('') == 'Unhealthy' || s.?appliedMessage.orValue('') != '') ||
      status.?conditions.orValue([]).exists(c, c.type == 'FullyApplied' && c.status == 'True') &&
      status.?aggregatedStatus.orValue([]).exists(s, !s.?applied.orValue(false))
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'FullyApplied' && c.status == 'True') &&
      !status.?conditions.orValue([]).exists(c, c.type == 'Scheduled' && c.status == 'False')
