# As `statusfold manifests` prints it, with the stamp added.
apiVersion: apps.clusternet.io/v1alpha1
kind: Manifest
metadata:
  name: deployments.default.web
  namespace: clusternet-reserved
  labels:
    apps.clusternet.io/config.group: apps
    apps.clusternet.io/config.version: v1
    apps.clusternet.io/config.kind: Deployment
    apps.clusternet.io/config.namespace: default
    apps.clusternet.io/config.name: web
    clusternet.io/created-by: clusternet-hub
template:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: default
    labels: {clusternet.io/created-by: clusternet-hub}
    annotations: {statusfold.io/revision: {{ include "revision" . }} }
  spec:
    replicas: {{ .Values.replicas }}
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        containers:
        - {name: web, image: {{ quote .Values.image }} }
