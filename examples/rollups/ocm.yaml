# The works of the ManifestWorkReplicaSet retail/shop, which also gives the number of clusters.
apiVersion: statusfold.io/v1alpha1
kind: StatusRollup
metadata:
  name: shop-ocm
spec:
  source: OCM
  selector:
    matchLabels: {work.open-cluster-management.io/manifestworkreplicaset: retail.shop}
