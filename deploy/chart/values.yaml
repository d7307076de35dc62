image:
  repository: statusfold
  # Defaults to the chart's appVersion.
  tag: ""
replicas: 2
# safe, always or "off".
workloadStatus: safe
# Makes this release a shard; install one release per shard.
watchNamespaces: []
# Any other flag of `statusfold run`.
extraArgs: []
# The requests fit 10,000 Descriptions and the limit ten times that; see docs/performance.md.
resources:
  requests: {cpu: 50m, memory: 48Mi}
  limits: {memory: 384Mi}
# For a --work-driver-config or a --kubeconfig.
volumes: []
volumeMounts: []
imagePullSecrets: []
nodeSelector: {}
tolerations: []
priorityClassName: ""
