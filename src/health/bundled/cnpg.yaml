# CloudNativePG writes its phase as a sentence, and stays Ready while hibernated.
- group: postgresql.cnpg.io
  kinds: [Cluster]
  rule:
    suspended: >-
      status.?conditions.orValue([]).exists(c, c.type == 'cnpg.io/hibernation' && c.status == 'True') ||
      metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
    failed: >-
      ['failing over', 'unable to', 'unrecoverable', 'cannot', 'invalid'].exists(words, status.?phase.orValue('').lowerAscii().contains(words))
    current: >-
      status.?phase.orValue('') == 'Cluster in healthy state'
