apiVersion: apps.clusternet.io/v1alpha1
kind: Manifest
metadata:
  labels:
    apps.clusternet.io/config.group: ""
    apps.clusternet.io/config.kind: Namespace
    apps.clusternet.io/config.name: shop
    apps.clusternet.io/config.namespace: ""
    apps.clusternet.io/config.version: v1
    clusternet.io/created-by: clusternet-hub
  name: namespaces.shop
  namespace: clusternet-reserved
template:
  apiVersion: v1
  kind: Namespace
  metadata:
    labels:
      clusternet.io/created-by: clusternet-hub
    name: shop
---
apiVersion: apps.clusternet.io/v1alpha1
kind: Manifest
metadata:
  labels:
    apps.clusternet.io/config.group: ""
    apps.clusternet.io/config.kind: ConfigMap
    apps.clusternet.io/config.name: settings
    apps.clusternet.io/config.namespace: shop
    apps.clusternet.io/config.version: v1
    clusternet.io/created-by: clusternet-hub
  name: configmaps.shop.settings
  namespace: clusternet-reserved
template:
  apiVersion: v1
  data:
    greeting: hello
  kind: ConfigMap
  metadata:
    labels:
      clusternet.io/created-by: clusternet-hub
    name: settings
    namespace: shop
---
apiVersion: apps.clusternet.io/v1alpha1
kind: Manifest
metadata:
  labels:
    apps.clusternet.io/config.group: apps
    apps.clusternet.io/config.kind: Deployment
    apps.clusternet.io/config.name: web
    apps.clusternet.io/config.namespace: shop
    apps.clusternet.io/config.version: v1
    clusternet.io/created-by: clusternet-hub
  name: deployments.shop.web
  namespace: clusternet-reserved
template:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    labels:
      clusternet.io/created-by: clusternet-hub
    name: web
    namespace: shop
  spec:
    replicas: 3
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: settings
          image: nginx:1.29
          name: web
