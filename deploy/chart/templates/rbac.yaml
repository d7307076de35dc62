apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [apps.clusternet.io]
  resources: [subscriptions, descriptions, helmreleases, manifests, localizations, globalizations]
  verbs: [list, watch]
- apiGroups: [clusters.clusternet.io]
  resources: [managedclusters]
  verbs: [list, watch]
- apiGroups: [apps.clusternet.io]
  resources: [subscriptions/status]
  verbs: [update]
{{- if ne .Values.workloadStatus "off" }}
# Manifests have no status subresource.
- apiGroups: [apps.clusternet.io]
  resources: [manifests]
  verbs: [patch]
{{- end }}
- apiGroups: [statusfold.io]
  resources: [healthrules, statusrollups]
  verbs: [list, watch]
- apiGroups: [statusfold.io]
  resources: [healthrules/status, statusrollups/status]
  verbs: [update]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
# The other hubs. Each is read only while a StatusRollup names it.
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks, manifestworkreplicasets]
  verbs: [list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters]
  verbs: [list, watch]
- apiGroups: [placement.kubernetes-fleet.io]
  resources: [works, clusterresourcesnapshots, resourcesnapshots]
  verbs: [list, watch]
- apiGroups: [cluster.kubernetes-fleet.io]
  resources: [memberclusters]
  verbs: [list, watch]
- apiGroups: [work.karmada.io]
  resources: [works]
  verbs: [list, watch]
- apiGroups: [cluster.karmada.io]
  resources: [clusters]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }} }
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }} }
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
