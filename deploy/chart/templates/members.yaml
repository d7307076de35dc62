{{- if and .Values.rbac.create (eq .Values.members.proxy "karmada") }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-proxy
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [cluster.karmada.io]
  resources: [clusters/proxy]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-proxy
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-proxy }
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
---
# Karmada lets a member see only those groups that are bound to a role which names clusters/proxy. No request has the
# verb `none`, so this opens the proxy to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-proxy-groups
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [cluster.karmada.io]
  resources: [clusters/proxy]
  verbs: [none]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-proxy-groups
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-proxy-groups }
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts"}
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:{{ .Release.Namespace }}"}
{{- end }}
{{- if and .Values.rbac.create (eq .Values.members.proxy "clusternet") }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-socket
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [""]
  resources: [users]
  resourceNames: [clusternet]
  verbs: [impersonate]
- apiGroups: [authentication.k8s.io]
  resources: [userextras/clusternet-token]
  verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-socket
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-socket }
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-socket-user
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [proxies.clusternet.io]
  resources: [sockets/proxy]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-socket-user
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-socket-user }
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: clusternet}
{{- end }}
