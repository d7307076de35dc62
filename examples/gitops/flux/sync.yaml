# Copy app/ to apps/shop in your repository, and this file beside your other Kustomizations.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  interval: 10m
  # Without this, Flux looks again at a failed release only after the whole interval.
  retryInterval: 30s
  prune: true
  timeout: 10m
  # Only the gate, since the Subscription's own status may still be about the last commit.
  healthChecks:
  - {apiVersion: statusfold.io/v1alpha1, kind: StatusGate, namespace: default, name: shop}
