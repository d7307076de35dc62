# Clusternet keeps one Manifest per object, so each stage's Deployment has its own name. Flux ignores the waves.
apiVersion: apps.clusternet.io/v1alpha1
kind: Manifest
metadata:
  name: deployments.default.web-canary
  namespace: clusternet-reserved
  annotations: {argocd.argoproj.io/sync-wave: "0"}
  labels:
    apps.clusternet.io/config.group: apps
    apps.clusternet.io/config.kind: Deployment
    apps.clusternet.io/config.name: web-canary
    apps.clusternet.io/config.namespace: default
    apps.clusternet.io/config.version: v1
    clusternet.io/created-by: clusternet-hub
template:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web-canary
    namespace: default
    labels: {clusternet.io/created-by: clusternet-hub}
    # Kustomize appends the hash, here and in the gate.
    annotations: {statusfold.io/revision: canary}
  spec:
    replicas: 3
    selector:
      matchLabels: {app: web, stage: canary}
    template:
      metadata:
        labels: {app: web, stage: canary}
      spec:
        containers:
        - {name: web, image: nginx}
---
apiVersion: apps.clusternet.io/v1alpha1
kind: Subscription
metadata:
  name: shop-canary
  namespace: default
  annotations: {argocd.argoproj.io/sync-wave: "1", argocd.argoproj.io/ignore-healthcheck: "true"}
spec:
  subscribers:
  - clusterAffinity:
      matchExpressions: [{key: stage, operator: In, values: [canary]}]
  feeds:
  - {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web-canary}
---
apiVersion: statusfold.io/v1alpha1
kind: StatusGate
metadata:
  name: shop-canary
  namespace: default
  annotations: {argocd.argoproj.io/sync-wave: "1"}
spec:
  targetRef: {kind: Subscription, name: shop-canary}
  revision: canary
  progressDeadline: 10m
