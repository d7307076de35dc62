# The status is one word.
- group: acid.zalan.do
  kinds: [postgresql]
  rule:
    failed: >-
      status.?PostgresClusterStatus.orValue('') in ['CreateFailed', 'UpdateFailed', 'SyncFailed', 'Invalid']
    current: >-
      status.?PostgresClusterStatus.orValue('') == 'Running'
    message: >-
      'is ' + status.PostgresClusterStatus
