groups:
- name: statusfold
  rules:
  - alert: StatusfoldNoLeader
    # The second part is for a shard whose pods are gone while another runs.
    expr: >-
      max by (job) (statusfold_leader) == 0
      or (max by (job) (last_over_time(statusfold_leader[1h])) unless on (job) statusfold_leader) and on () statusfold_leader
      or absent(statusfold_leader)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No statusfold replica is writing, so stored statuses are frozen and may be falsely green.
  - alert: StatusfoldWatchStale
    expr: statusfold_watch_stale == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: statusfold cannot watch {{ $labels.resource }}, so what depends on it is unverified.
  - alert: StatusfoldWritesFailing
    expr: sum by (job, kind) (rate(statusfold_writes_total{outcome="error"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Writes to a {{ $labels.kind }} keep failing; the leader's log names it.
  - alert: StatusfoldSlow
    expr: histogram_quantile(0.9, sum by (job, kind, le) (rate(statusfold_change_to_write_seconds_bucket[10m]))) > 10
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Changes take over 10 s to reach a {{ $labels.kind }}.
  - alert: StatusfoldOverwritten
    expr: rate(statusfold_overwrites_total[10m]) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Something else keeps overwriting statusfold's fields; run statusfold doctor.
  - alert: StatusfoldEventSourceDown
    expr: statusfold_source_connected == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: statusfold is cut off from its CloudEvents source, so those rollups are Unknown.
  - alert: StatusfoldClustersUnhealthy
    expr: statusfold_clusters{health=~"Degraded|Unknown"} > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.name }} is {{ $labels.health }} in {{ $value }} clusters."
  - alert: StatusfoldApplicationFailingInCluster
    expr: statusfold_cluster_unhealthy{health="Degraded"} == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.name }} is Degraded in {{ $labels.cluster }}: {{ $labels.reason }}."
  - alert: StatusfoldClusterDown
    expr: count by (job, cluster) (statusfold_cluster_unhealthy{reason=~"ClusterNotReady|ClusterMissing|HeartbeatMissed"}) > 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "The cluster {{ $labels.cluster }} is not reporting, which affects {{ $value }} applications."
  - alert: StatusfoldApplicationNotReady
    expr: statusfold_application_ready == 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.name }} has not been Ready for 30 minutes."
