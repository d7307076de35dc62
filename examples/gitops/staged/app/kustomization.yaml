# For Argo CD: copy this folder to apps/shop, and use ../../argocd/application.yaml. Flux reads the two stages' folders alone.
resources: [canary, rest, post-sync.yaml]
