# The works of the ClusterResourcePlacement shop.
apiVersion: statusfold.io/v1alpha1
kind: StatusRollup
metadata:
  name: shop-kubefleet
spec:
  source: KubeFleet
  selector:
    matchLabels: {kubernetes-fleet.io/parent-CRP: shop}
  minHealthyClusters: "90%"
