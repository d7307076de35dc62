# Its conditions are all True long before its workflow has run.
- group: core.oam.dev
  kinds: [Application]
  rule:
    suspended: >-
      status.?status.orValue('') == 'workflowSuspending'
    failed: >-
      status.?status.orValue('') in ['workflowFailed', 'workflowTerminated'] ||
      status.?conditions.orValue([]).exists(c, c.type in ['Parsed', 'Revision', 'Policy', 'Render'] && c.status == 'False')
    current: >-
      status.?status.orValue('') == 'running' && status.?services.orValue([]).all(s, s.?healthy.orValue(false))
