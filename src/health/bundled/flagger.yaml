# Initialized means that the primary runs and no canary has been tried.
- group: flagger.app
  kinds: [Canary]
  rule:
    suspended: >-
      spec.?suspend.orValue(false)
    failed: >-
      status.?phase.orValue('') == 'Failed'
    current: >-
      status.?phase.orValue('') in ['Initialized', 'Succeeded']
