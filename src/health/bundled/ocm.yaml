# A verdict counts once the controller has evaluated this generation.
- group: policy.open-cluster-management.io
  kinds: [ConfigurationPolicy, OperatorPolicy, CertificatePolicy]
  rule:
    inProgress: >-
      status.?lastEvaluatedGeneration.orValue(metadata.?generation.orValue(0)) < metadata.?generation.orValue(0) ||
      status.?conditions.orValue([]).exists(c, c.type in ['InstallPlanCompliant'] && c.status == 'False' && c.?reason.orValue('') in ['InstallPlansInstalling'])
    failed: >-
      status.?compliant.orValue('') == 'NonCompliant'
    current: >-
      status.?compliant.orValue('') == 'Compliant' && (!has(status.conditions) ||
      status.conditions.exists(c, c.type == 'Compliant' && c.status == 'True'))
# A policy that is disabled, or placed on no cluster, has no verdict, and nothing to wait for.
- group: policy.open-cluster-management.io
  kinds: [Policy]
  rule:
    failed: >-
      status.?compliant.orValue('') == 'NonCompliant'
    current: >-
      status.?compliant.orValue('') == 'Compliant' ||
      !has(status.compliant) && size(status.?placement.orValue([])) > 0 && size(status.?status.orValue([])) == 0
