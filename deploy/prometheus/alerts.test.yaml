# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
- name: an outage names its application, its cluster and its reason
  interval: 1m
  input_series:
  - series: statusfold_cluster_unhealthy{kind="StatusGate", name="shop", cluster="lima", health="Degraded", reason="NoReplicasAvailable"}
    values: 1x10
  - series: statusfold_cluster_unhealthy{kind="StatusGate", name="shop", cluster="oslo", health="Progressing", reason="RollingOut"}
    values: 1x10
  alert_rule_test:
  - {eval_time: 4m, alertname: StatusfoldApplicationFailingInCluster}
  - eval_time: 6m
    alertname: StatusfoldApplicationFailingInCluster
    exp_alerts:
    - exp_labels: {severity: warning, kind: StatusGate, name: shop, cluster: lima, health: Degraded, reason: NoReplicasAvailable}
      exp_annotations: {summary: "StatusGate shop is Degraded in lima: NoReplicasAvailable."}
- name: a dead cluster is one alert, however many applications it has
  interval: 1m
  input_series:
  - {series: 'statusfold_cluster_unhealthy{name="shop", cluster="lima", health="Unknown", reason="HeartbeatMissed"}', values: 1x10}
  - {series: 'statusfold_cluster_unhealthy{name="mail", cluster="lima", health="Unknown", reason="ClusterNotReady"}', values: 1x10}
  alert_rule_test:
  - eval_time: 6m
    alertname: StatusfoldClusterDown
    exp_alerts:
    - exp_labels: {severity: critical, cluster: lima}
      exp_annotations: {summary: "The cluster lima is not reporting, which affects 2 applications."}
- name: a rollout that ends raises nothing, and one that does not is told
  interval: 1m
  input_series:
  - {series: 'statusfold_application_ready{kind="StatusGate", name="mail"}', values: 0x20 1x20}
  - {series: 'statusfold_application_ready{kind="StatusGate", name="shop"}', values: 0x40}
  alert_rule_test:
  - eval_time: 35m
    alertname: StatusfoldApplicationNotReady
    exp_alerts:
    - exp_labels: {severity: warning, kind: StatusGate, name: shop}
      exp_annotations: {summary: StatusGate shop has not been Ready for 30 minutes.}
- name: a shard whose pods are gone is missed, although another runs
  interval: 1m
  input_series:
  - {series: 'statusfold_leader{job="east"}', values: 1x20}
  - {series: 'statusfold_leader{job="west"}', values: 1x5 stale}
  alert_rule_test:
  - {eval_time: 5m, alertname: StatusfoldNoLeader}
  - eval_time: 15m
    alertname: StatusfoldNoLeader
    exp_alerts:
    - exp_labels: {severity: critical, job: west}
      exp_annotations: {summary: "No statusfold replica is writing, so stored statuses are frozen and may be falsely green."}
