# For a Karmada hub: lets the controller send GETs through clusters/proxy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-proxy
rules:
- apiGroups: [cluster.karmada.io]
  resources: [clusters/proxy]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statusfold-proxy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statusfold-proxy}
subjects:
- {kind: ServiceAccount, name: statusfold, namespace: statusfold}
---
# Karmada lets a member see only those groups that are bound to a role which names clusters/proxy. No request has the
# verb `none`, so this opens the proxy to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-proxy-groups
rules:
- apiGroups: [cluster.karmada.io]
  resources: [clusters/proxy]
  verbs: [none]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statusfold-proxy-groups
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statusfold-proxy-groups}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts"}
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:statusfold"}
