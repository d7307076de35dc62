# An old model keeps the service Ready while a new one fails to load.
- group: serving.kserve.io
  kinds: [InferenceService]
  rule:
    suspended: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Stopped' && c.status == 'True')
    failed: >-
      status.?modelStatus.?transitionStatus.orValue('') in ['BlockedByFailedLoad', 'InvalidSpec']
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') &&
      status.?modelStatus.?transitionStatus.orValue('UpToDate') == 'UpToDate'
