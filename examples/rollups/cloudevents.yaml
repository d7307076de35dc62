# The work named shop, as told by events. The controller needs --work-driver.
apiVersion: statusfold.io/v1alpha1
kind: StatusRollup
metadata:
  name: shop-events
spec:
  source: CloudEvents
  workName: shop
  clusters: [edge-a, edge-b]
