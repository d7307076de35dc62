apiVersion: apps.clusternet.io/v1alpha1
kind: Subscription
metadata:
  name: {{ .Release.Name }}
spec:
  subscribers:
  - clusterAffinity: {}
  feeds:
  - {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
