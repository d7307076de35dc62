apiVersion: apps.clusternet.io/v1alpha1
kind: Subscription
metadata:
  name: shop
  namespace: default
spec:
  subscribers:
  - clusterAffinity: {}
  feeds:
  - {apiVersion: v1, kind: Namespace, name: shop}
  - {apiVersion: v1, kind: ConfigMap, namespace: shop, name: settings}
  - {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
