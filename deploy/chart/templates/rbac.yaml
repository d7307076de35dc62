{{- if .Values.rbac.create }}
{{- $manifestVerbs := eq (include "statusfold.workloadStatus" .) "off" | ternary "get" "get, patch" }}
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
- apiGroups: [statusfold.io]
  resources: [healthrules, statusrollups, statusgates]
  verbs: [list, watch]
- apiGroups: [statusfold.io]
  resources: [healthrules/status, statusrollups/status, statusgates/status]
  verbs: [update]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- if or (not .Values.hubs) (has "clusternet" .Values.hubs) }}
- apiGroups: [apps.clusternet.io]
  resources: [subscriptions, descriptions, helmreleases, helmcharts, manifests, localizations, globalizations]
  verbs: [list, watch]
- apiGroups: [clusters.clusternet.io]
  resources: [managedclusters]
  verbs: [list, watch]
- apiGroups: [apps.clusternet.io]
  resources: [subscriptions/status]
  verbs: [update]
{{- if not .Values.hubs }}
- apiGroups: [apps.clusternet.io]
  resources: [manifests]
  verbs: [{{ $manifestVerbs }}]
{{- end }}
{{- end }}
{{- if or (not .Values.hubs) (has "ocm" .Values.hubs) }}
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks, manifestworkreplicasets]
  verbs: [list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, managedclustersets, managedclustersetbindings, placements, placementdecisions]
  verbs: [list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [clustermanagementaddons, managedclusteraddons]
  verbs: [list, watch]
{{- end }}
{{- if or (not .Values.hubs) (has "kubefleet" .Values.hubs) }}
- apiGroups: [placement.kubernetes-fleet.io]
  resources: [works, clusterresourceplacements, resourceplacements, clusterresourcebindings, resourcebindings,
    clusterresourcesnapshots, resourcesnapshots, clusterstagedupdateruns, stagedupdateruns]
  verbs: [list, watch]
- apiGroups: [cluster.kubernetes-fleet.io]
  resources: [memberclusters]
  verbs: [list, watch]
{{- end }}
{{- if or (not .Values.hubs) (has "argocd" .Values.hubs) }}
- apiGroups: [argoproj.io]
  resources: [applications, applicationsets]
  verbs: [list, watch]
{{- end }}
{{- if has "argocd" .Values.hubs }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [argocd-cm]
  verbs: [list, watch]
{{- end }}
{{- if or (not .Values.hubs) (has "karmada" .Values.hubs) }}
- apiGroups: [work.karmada.io]
  resources: [works, resourcebindings, clusterresourcebindings]
  verbs: [list, watch]
- apiGroups: [policy.karmada.io]
  resources: [propagationpolicies, clusterpropagationpolicies, overridepolicies, clusteroverridepolicies,
    clustertaintpolicies]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch]
- apiGroups: [cluster.karmada.io]
  resources: [clusters]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets, replicasets]
  verbs: [list, watch]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps, services, serviceaccounts, persistentvolumeclaims, resourcequotas, limitranges]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [list, watch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings, clusterroles, clusterrolebindings]
  verbs: [list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
{{- end }}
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-templates
  labels: {{ include "statusfold.labels" . }}
# Takes in your own ClusterRoles with this label, for other kinds of Karmada templates.
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {statusfold.io/aggregate-to-controller: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-templates
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ .Release.Name }}-templates"}
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    app.kubernetes.io/name: statusfold
    app.kubernetes.io/instance: {{ .Release.Name }}
rules:
- apiGroups: [statusfold.io]
  resources: [statusgates]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    app.kubernetes.io/name: statusfold
    app.kubernetes.io/instance: {{ .Release.Name }}
rules:
- apiGroups: [statusfold.io]
  resources: [statusgates]
  verbs: [get, list, watch, create, update, patch, delete]
---
# Lets anyone who reads a stored status see whether its writer is alive.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-lease-reader
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-lease-reader
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-lease-reader }
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- if has "clusternet" .Values.hubs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-manifests
  namespace: {{ .Values.reservedNamespace }}
  labels: {{ include "statusfold.labels" . }}
rules:
- apiGroups: [apps.clusternet.io]
  resources: [manifests]
  verbs: [{{ $manifestVerbs }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-manifests
  namespace: {{ .Values.reservedNamespace }}
  labels: {{ include "statusfold.labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-manifests }
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
{{- end }}
{{- end }}
