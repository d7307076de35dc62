{{- define "statusfold.labels" -}}
{{ dict "app.kubernetes.io/name" "statusfold" "app.kubernetes.io/instance" .Release.Name | toJson }}
{{- end }}

{{/* YAML reads an unquoted off as false. */}}
{{- define "statusfold.workloadStatus" }}
{{- $mode := .Values.workloadStatus | default "off" }}
{{- and .Values.refuseStaging (eq $mode "annotated") | ternary "safe" $mode }}
{{- end }}
