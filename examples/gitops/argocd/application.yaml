# Copy app/ to apps/shop in your repository, and apply deploy/argocd/argocd-cm.patch.yaml once.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source: {repoURL: https://git.example.com/fleet.git, path: apps/shop, targetRevision: main}
  destination: {server: https://kubernetes.default.svc}
  syncPolicy:
    automated: {prune: true}
    # Without refresh (Argo CD 3.2), a fix waits until every retry of the bad commit has failed.
    retry: {limit: 5, refresh: true}
    syncOptions: [ServerSideApply=true]
  # statusfold writes a workload's status here, if --workload-status covers its Subscription.
  ignoreDifferences:
  - {group: apps.clusternet.io, kind: Manifest, jsonPointers: [/template/status]}
