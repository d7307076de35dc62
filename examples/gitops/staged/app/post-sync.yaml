# A sync does not wait for its last wave. A PostSync hook runs only once every wave is Healthy, so this makes it wait for the gate.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-released
  namespace: default
  annotations:
    argocd.argoproj.io/hook: PostSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
