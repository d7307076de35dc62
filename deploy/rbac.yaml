apiVersion: v1
kind: ServiceAccount
metadata:
  name: statusfold
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold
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
# Clusternet
- apiGroups: [apps.clusternet.io]
  resources: [subscriptions, descriptions, helmreleases, helmcharts, manifests, localizations, globalizations]
  verbs: [list, watch]
- apiGroups: [clusters.clusternet.io]
  resources: [managedclusters]
  verbs: [list, watch]
- apiGroups: [apps.clusternet.io]
  resources: [subscriptions/status]
  verbs: [update]
# To predict renders, and to write workload statuses, since Manifests have no status subresource.
- apiGroups: [apps.clusternet.io]
  resources: [manifests]
  verbs: [get, patch]
# OCM
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks, manifestworkreplicasets]
  verbs: [list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, managedclustersets, managedclustersetbindings, placements, placementdecisions]
  verbs: [list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [clustermanagementaddons, managedclusteraddons]
  verbs: [list, watch]
# KubeFleet
- apiGroups: [placement.kubernetes-fleet.io]
  resources: [works, clusterresourceplacements, resourceplacements, clusterresourcebindings, resourcebindings,
    clusterresourcesnapshots, resourcesnapshots, clusterstagedupdateruns, stagedupdateruns]
  verbs: [list, watch]
- apiGroups: [cluster.kubernetes-fleet.io]
  resources: [memberclusters]
  verbs: [list, watch]
# Argo CD. Its settings are in a ConfigMap, which the rule for Karmada's templates covers.
- apiGroups: [argoproj.io]
  resources: [applications, applicationsets]
  verbs: [list, watch]
# Karmada, with the templates that most applications have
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statusfold
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statusfold}
subjects:
- {kind: ServiceAccount, name: statusfold, namespace: statusfold}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: statusfold
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: statusfold
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: statusfold}
subjects:
- {kind: ServiceAccount, name: statusfold, namespace: statusfold}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-templates
# Takes in your own ClusterRoles with this label, for other kinds of Karmada templates.
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {statusfold.io/aggregate-to-controller: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statusfold-templates
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "statusfold-templates"}
subjects:
- {kind: ServiceAccount, name: statusfold, namespace: statusfold}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- apiGroups: [statusfold.io]
  resources: [statusgates]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- apiGroups: [statusfold.io]
  resources: [statusgates]
  verbs: [get, list, watch, create, update, patch, delete]
---
# Lets anyone who reads a stored status see whether its writer is alive.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: statusfold-lease-reader
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: statusfold-lease-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: statusfold-lease-reader}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
