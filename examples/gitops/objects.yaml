# The plain objects behind argocd/app and flux/app. After an edit:
#   statusfold manifests -f objects.yaml | tee argocd/app/manifests.yaml > flux/app/manifests.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  greeting: hello
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: nginx:1.29
        envFrom:
        - configMapRef: {name: settings}
