# Its conditions blame missing endpoints during a normal start.
- group: rabbitmq.com
  kinds: [RabbitmqCluster]
  rule:
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'ReconcileSuccess' && c.status == 'False')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'AllReplicasReady' && c.status == 'True') &&
      status.?conditions.orValue([]).exists(c, c.type == 'ClusterAvailable' && c.status == 'True')
