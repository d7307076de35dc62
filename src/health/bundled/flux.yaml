# Ready=False is a failure unless it waits for something, or a newer revision has cancelled the health check.
# After a failed upgrade Flux rolls back, and the reason is then RollbackSucceeded.
- group: helm.toolkit.fluxcd.io
  kinds: [HelmRelease]
  rule: &ready
    suspended: >-
      spec.?suspend.orValue(false)
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True') ||
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' &&
      !(c.?reason.orValue('') in ['Progressing', 'ProgressingWithRetry', 'DependencyNotReady', 'SourceNotReady', 'HealthCheckCanceled']))
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') &&
      !status.?conditions.orValue([]).exists(c, c.type == 'Reconciling' && c.status == 'True')
- group: kustomize.toolkit.fluxcd.io
  kinds: [Kustomization]
  rule: *ready
