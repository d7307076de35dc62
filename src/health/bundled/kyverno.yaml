# Older releases have only the field ready.
- group: kyverno.io
  kinds: [ClusterPolicy, Policy]
  rule:
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') || status.?ready.orValue(false)
# The policies that are written in CEL keep their conditions one level down.
- group: policies.kyverno.io
  kinds: [ValidatingPolicy, MutatingPolicy, GeneratingPolicy, ImageValidatingPolicy]
  rule:
    current: >-
      status.?conditionStatus.?ready.orValue(false)
    message: >-
      status.conditionStatus.message
