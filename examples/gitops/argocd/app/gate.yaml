apiVersion: statusfold.io/v1alpha1
kind: StatusGate
metadata:
  name: shop
  namespace: default
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  targetRef: {kind: Subscription, name: shop}
  # Kustomize appends the hash.
  revision: revision
  # A sync has no timeout, so a release that hangs would hold back its own fix.
  progressDeadline: 10m
