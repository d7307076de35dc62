# Copy app/ to apps/shop in your repository, and this file beside your other Kustomizations.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-canary
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop/canary
  interval: 10m
  retryInterval: 5m
  prune: true
  # Longer than the rollout and any soak that you give the gate together.
  timeout: 15m
  healthChecks:
  - {apiVersion: statusfold.io/v1alpha1, kind: StatusGate, namespace: default, name: shop-canary}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-rest
  namespace: flux-system
spec:
  # With one source for both, Flux waits until the canary has passed at the same commit.
  dependsOn: [{name: shop-canary}]
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop/rest
  interval: 10m
  retryInterval: 5m
  prune: true
  timeout: 15m
  healthChecks:
  - {apiVersion: statusfold.io/v1alpha1, kind: StatusGate, namespace: default, name: shop-rest}
