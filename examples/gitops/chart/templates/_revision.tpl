{{/* It follows the content, so raise the chart's version when a template changes. */}}
{{- define "revision" }}{{ list .Chart.Version .Values | toJson | sha256sum | trunc 12 | quote }}{{ end }}
