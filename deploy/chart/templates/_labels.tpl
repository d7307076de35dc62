{{- define "statusfold.labels" -}}
{{ dict "app.kubernetes.io/name" "statusfold" "app.kubernetes.io/instance" .Release.Name | toJson }}
{{- end }}
