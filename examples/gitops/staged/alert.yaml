# Tells a chat when a stage's gate fails or times out, and again at each retryInterval.
#   kubectl -n flux-system create secret generic chat-webhook --from-literal=address=WEBHOOK_URL
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Provider
metadata:
  name: chat
  namespace: flux-system
spec:
  type: slack
  secretRef: {name: chat-webhook}
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata:
  name: shop
  namespace: flux-system
spec:
  providerRef: {name: chat}
  eventSeverity: error
  eventSources:
  - {kind: Kustomization, name: shop-canary}
  - {kind: Kustomization, name: shop-rest}
