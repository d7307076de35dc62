# Ready is Unknown while Karpenter works, so False is a failure.
- group: karpenter.sh
  kinds: [NodePool, NodeClaim]
  rule: &ready
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True' &&
      c.?observedGeneration.or(metadata.?generation).orValue(0) >= metadata.?generation.orValue(0))
- group: karpenter.k8s.aws
  kinds: [EC2NodeClass]
  rule: *ready
