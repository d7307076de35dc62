apiVersion: apps.clusternet.io/v1alpha1
kind: Subscription
metadata:
  name: shop
  namespace: default
  annotations:
    # After the Manifests, and in the same wave as the gate: a Stalled Subscription must not hold back its own fix.
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/ignore-healthcheck: "true"
spec:
  subscribers:
  - clusterAffinity: {}
  feeds:
  - {apiVersion: v1, kind: Namespace, name: shop}
  - {apiVersion: v1, kind: ConfigMap, namespace: shop, name: settings}
  - {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
