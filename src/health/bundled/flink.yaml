# A session cluster has no job. A rollback leaves the old job running.
- group: flink.apache.org
  kinds: [FlinkDeployment]
  rule:
    suspended: >-
      status.?lifecycleState.orValue('') == 'SUSPENDED' || status.?jobStatus.?state.orValue('') == 'SUSPENDED'
    failed: >-
      status.?jobManagerDeploymentStatus.orValue('') == 'ERROR' || status.?jobStatus.?state.orValue('') in ['FAILED', 'FAILING'] ||
      status.?lifecycleState.orValue('') in ['FAILED', 'ROLLING_BACK', 'ROLLED_BACK'] ||
      status.?error.orValue('') != '' && !(status.?jobStatus.?state.orValue('') in ['RUNNING', 'FINISHED'])
    current: >-
      status.?lifecycleState.orValue('STABLE') in ['STABLE', 'DEPLOYED'] && (status.?jobStatus.?state.orValue('') == 'FINISHED' ||
      status.?jobManagerDeploymentStatus.orValue('') == 'READY' && (!has(spec.job) || status.?jobStatus.?state.orValue('') == 'RUNNING'))
    message: >-
      status.error
# A job on a session cluster.
- group: flink.apache.org
  kinds: [FlinkSessionJob]
  rule:
    suspended: >-
      status.?lifecycleState.orValue('') == 'SUSPENDED'
    failed: >-
      status.?lifecycleState.orValue('') == 'FAILED' || status.?jobStatus.?state.orValue('') in ['FAILED', 'FAILING']
    current: >-
      status.?jobStatus.?state.orValue('') in ['RUNNING', 'FINISHED']
    message: >-
      status.error
