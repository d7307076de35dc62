# For each member: all that statusfold reads there. Bind it to the user that the member sees; docs/members.md names that
# for each route. Add `get` on any other kind that you send. Secrets are never read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-reader
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get, list]
- apiGroups: [""]
  resources: [configmaps, services, serviceaccounts, persistentvolumeclaims, namespaces, resourcequotas, limitranges]
  verbs: [get]
- apiGroups: [apps, batch, autoscaling, policy, networking.k8s.io, rbac.authorization.k8s.io, apiextensions.k8s.io]
  resources: ["*"]
  verbs: [get]
