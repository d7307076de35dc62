# Every propagated object labelled app=shop. It belongs on the Karmada API server.
apiVersion: statusfold.io/v1alpha1
kind: StatusRollup
metadata:
  name: shop-karmada
spec:
  source: Karmada
  selector:
    matchLabels: {app: shop}
  clusters: [edge-a, edge-b]
