{{- define "statusfold.labels" -}}
{{ dict "app.kubernetes.io/name" "statusfold" "app.kubernetes.io/instance" .Release.Name | toJson }}
{{- end }}

{{/* YAML reads an unquoted off as false. */}}
{{- define "statusfold.workloadStatus" }}{{ .Values.workloadStatus | default "off" }}{{ end }}
