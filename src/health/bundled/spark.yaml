# A streaming job never completes, so one that runs counts once none of its executors is still pending.
- group: sparkoperator.k8s.io
  kinds: [SparkApplication]
  rule:
    suspended: >-
      status.?applicationState.?state.orValue('') == 'SUSPENDED'
    failed: >-
      status.?applicationState.?state.orValue('') in ['FAILED', 'FAILING', 'SUBMISSION_FAILED']
    current: >-
      status.?applicationState.?state.orValue('') == 'COMPLETED' ||
      status.?applicationState.?state.orValue('') == 'RUNNING' && !status.?executorState.orValue({}).exists(name, status.executorState[name] == 'PENDING')
    message: >-
      'is ' + status.applicationState.state + ' ' + status.applicationState.?errorMessage.orValue('')
