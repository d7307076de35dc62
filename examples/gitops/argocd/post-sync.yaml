# Add this to app/ and its kustomization. A PostSync hook runs only once every wave is Healthy, so the sync waits for the gate.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-released
  namespace: default
  annotations:
    argocd.argoproj.io/hook: PostSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
