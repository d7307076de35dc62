# The state is a sentence. Those of the operator's refusals are matched here by a part.
- group: minio.min.io
  kinds: [Tenant]
  rule:
    failed: >-
      status.?healthStatus.orValue('') == 'red' && status.?currentState.orValue('') == 'Initialized' ||
      status.?currentState.orValue('').matches('(?i)not controlled|already exists|not set|different versions|not allowed|failed')
    current: >-
      status.?currentState.orValue('') == 'Initialized'
    message: >-
      status.currentState
