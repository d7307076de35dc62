# Argo Rollouts sums itself up in phase. Releases before 1.0 have only conditions and counters.
- group: argoproj.io
  kinds: [Rollout]
  rule:
    suspended: >-
      spec.?paused.orValue(false) || size(status.?pauseConditions.orValue([])) > 0
    inProgress: >-
      has(status.workloadObservedGeneration) && metadata.?annotations[?'rollout.argoproj.io/workload-generation']
      .orValue(status.workloadObservedGeneration) != status.workloadObservedGeneration
    failed: >-
      status.?phase.orValue('') == 'Degraded' || status.?abort.orValue(false) ||
      status.?conditions.orValue([]).exists(c, c.?reason.orValue('') in ['InvalidSpec', 'ProgressDeadlineExceeded', 'RolloutAborted'])
    current: >-
      has(status.phase) ? status.phase == 'Healthy' :
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
      [status.?replicas.orValue(0), status.?updatedReplicas.orValue(0), status.?availableReplicas.orValue(0)].all(n, n == spec.?replicas.or(status.?replicas).orValue(1))
# An inconclusive run waits for a person to decide.
- group: argoproj.io
  kinds: [AnalysisRun, Experiment]
  rule:
    suspended: >-
      status.?phase.orValue('') == 'Inconclusive'
    failed: >-
      status.?phase.orValue('') in ['Failed', 'Error']
    current: >-
      status.?phase.orValue('') == 'Successful'
# A CronWorkflow has conditions only when something is wrong.
- group: argoproj.io
  kinds: [CronWorkflow]
  rule:
    suspended: >-
      spec.?suspend.orValue(false)
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type in ['SpecError', 'SubmissionError'] && c.status == 'True')
    current: >-
      true
# ResourcesUpToDate says that every Application was generated.
- group: argoproj.io
  kinds: [ApplicationSet]
  rule:
    inProgress: >-
      status.?conditions.orValue([]).exists(c, c.type == 'RolloutProgressing' && c.status == 'True') &&
      !status.?conditions.orValue([]).exists(c, c.type == 'ErrorOccurred' && c.status == 'True')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'ErrorOccurred' && c.status == 'True') ||
      status.?conditions.orValue([]).exists(c, c.type == 'ResourcesUpToDate' && c.status == 'False')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'ResourcesUpToDate' && c.status == 'True')
# Health is that of the last sync, and stays Healthy while the next one cannot render, has failed or is running.
- group: argoproj.io
  kinds: [Application]
  rule:
    suspended: >-
      status.?health.?status.orValue('') == 'Suspended'
    inProgress: >-
      status.?operationState.?phase.orValue('') in ['Running', 'Terminating']
    failed: >-
      status.?health.?status.orValue('') == 'Degraded' ||
      status.?conditions.orValue([]).exists(c, c.type in ['ComparisonError', 'InvalidSpecError', 'SyncError', 'DeletionError', 'UnknownError']) ||
      status.?operationState.?phase.orValue('') in ['Failed', 'Error'] && status.?sync.?status.orValue('') != 'Synced'
    current: >-
      status.?health.?status.orValue('') == 'Healthy' && status.?sync.?status.orValue('') == 'Synced'
    message: >-
      (status.?conditions.orValue([]).filter(c, c.type.endsWith('Error')).map(c, c.type + ': ' + c.?message.orValue('')) +
      [status.?health.?status.orValue('no health') + ', ' + status.?sync.?status.orValue('never synced')])[0]
