# Older releases append conditions, so the last one counts.
- group: external-secrets.io
  kinds: [ClusterExternalSecret]
  rule:
    failed: >-
      size(status.?conditions.orValue([])) > 0 && [status.conditions[size(status.conditions) - 1]].all(c,
      (c.type == 'Ready') != (c.status == 'True'))
    current: >-
      size(status.?conditions.orValue([])) > 0
