# The status tells only of the Job that runs Helm.
- group: helm.cattle.io
  kinds: [HelmChart]
  rule:
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Failed' && c.status == 'True')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'JobCreated' && c.status == 'True')
