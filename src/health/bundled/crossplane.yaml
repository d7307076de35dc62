# A package is usable once it is both Installed and Healthy. Healthy is also False while its pod starts.
- group: pkg.crossplane.io
  kinds: [Provider, Configuration, Function]
  rule:
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'False' && !c.?reason.orValue('').startsWith('Awaiting') &&
      !c.?message.orValue('').matches('(?i)is unavailable|minimum availability|has no condition')) ||
      status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'False' && c.?message.orValue('').contains('cannot'))
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True') &&
      status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
