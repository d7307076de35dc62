# Ready is False with alarming reasons during a normal first issuance. Issuing=False means that one failed.
- group: cert-manager.io
  kinds: [Certificate]
  rule:
    inProgress: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Issuing' && c.status == 'True') &&
      !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' &&
      !(c.?reason.orValue('') in ['DoesNotExist', 'InProgress', 'Pending', 'TemporaryCertificate'])) ||
      status.?conditions.orValue([]).exists(c, c.type == 'Issuing' && c.status == 'False') &&
      !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
