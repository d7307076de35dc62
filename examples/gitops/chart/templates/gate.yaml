apiVersion: statusfold.io/v1alpha1
kind: StatusGate
metadata:
  name: {{ .Release.Name }}
spec:
  targetRef: {kind: Subscription, name: {{ .Release.Name }} }
  revision: {{ include "revision" . }}
