# The phase is Ready whatever Ceph thinks of its own health.
- group: ceph.rook.io
  kinds: [CephCluster]
  rule:
    failed: >-
      status.?ceph.?health.orValue('') == 'HEALTH_ERR' || status.?phase.orValue('') == 'Failure' || status.?state.orValue('') == 'Error'
    current: >-
      status.?ceph.?health.orValue('') == 'HEALTH_OK'
    message: >-
      status.ceph.health + ': ' + status.?message.orValue('')
