{{- if .Values.podMonitor.create }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "statusfold.labels" . | fromYaml) .Values.podMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{ include "statusfold.labels" . }}
  podMetricsEndpoints:
  # The label namespace is the application's, not the pod's.
  - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.prometheusRule.create }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "statusfold.labels" . | fromYaml) .Values.prometheusRule.labels | toJson }}
spec: {{ .Files.Get "alerts.yaml" | fromYaml | toJson }}
{{- end }}
