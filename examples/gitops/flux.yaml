# Flux waits for every Subscription and StatusRollup under this path, and fails at once on Stalled.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  interval: 10m
  prune: true
  wait: true
  timeout: 10m
