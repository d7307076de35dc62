image:
  repository: statusfold
  # Defaults to the chart's appVersion.
  tag: ""
replicas: 2
# The hubs to grant rights for: clusternet, ocm, kubefleet, karmada, argocd. Empty grants all, and works on any hub.
# CloudEvents needs none, but with ocm it learns its clusters from ManagedClusters.
hubs: []
# Where Clusternet keeps Manifests. With clusternet in hubs, it is the only place where they may be written.
reservedNamespace: clusternet-reserved
# Also export metrics for applications that have no gate or rollup.
discover: false
# Karmada's API server runs no pods. Install the chart there with controller.create=false, and on the host
# cluster with rbac.create=false and a Secret whose key kubeconfig leads to Karmada.
rbac: {create: true}
controller: {create: true}
kubeconfigSecret: ""
# To read the members themselves; see docs/members.md.
members:
  # A Secret whose key kubeconfig has a context per cluster.
  kubeconfigSecret: ""
  # A Secret with a token under each cluster's name, for Clusternet's socket or OCM's cluster-proxy.
  tokenSecret: ""
  # Grants the hub's proxy: karmada or clusternet.
  proxy: ""
  # The user server of OCM's cluster-proxy, and a Secret whose key ca.crt signs its certificate. It needs no right on the hub.
  clusterProxy: {url: "", caSecret: ""}
# For the Prometheus Operator. Give each the labels that your Prometheus selects.
podMonitor: {create: false, labels: {}}
prometheusRule: {create: false, labels: {}}
# Clusternet: which source workloads get a status. annotated, safe, always or off.
workloadStatus: annotated
# Clusternet: an admission policy that refuses to stage an override. It turns annotated into safe.
refuseStaging: false
# Makes this release a shard; install one release per shard.
watchNamespaces: []
# Any other flag of `statusfold run`.
extraArgs: []
# The requests fit 10,000 Descriptions and the limit ten times that; see docs/performance.md.
resources:
  requests: {cpu: 50m, memory: 48Mi}
  limits: {memory: 384Mi}
# For a --work-driver-config.
volumes: []
volumeMounts: []
imagePullSecrets: []
nodeSelector: {}
tolerations: []
priorityClassName: ""
