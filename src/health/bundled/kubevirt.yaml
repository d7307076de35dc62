# printableStatus is the summary that kubectl shows.
- group: kubevirt.io
  kinds: [VirtualMachine]
  rule:
    suspended: >-
      status.?printableStatus.orValue('') in ['Stopped', 'Paused']
    failed: >-
      ['Err', 'BackOff'].exists(word, status.?printableStatus.orValue('').contains(word))
    current: >-
      status.?ready.orValue(false)
    message: >-
      'is ' + status.printableStatus
# Succeeded means that the guest has shut down.
- group: kubevirt.io
  kinds: [VirtualMachineInstance]
  rule:
    suspended: >-
      status.?phase.orValue('') == 'Succeeded' || status.?conditions.orValue([]).exists(c, c.type == 'Paused' && c.status == 'True')
    failed: >-
      status.?phase.orValue('') == 'Failed'
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
