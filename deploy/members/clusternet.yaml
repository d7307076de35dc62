# For a Clusternet hub whose own binding of the socket to every user has been removed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-socket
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
  name: statusfold-socket
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statusfold-socket}
subjects:
- {kind: ServiceAccount, name: statusfold, namespace: statusfold}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statusfold-socket-user
rules:
- apiGroups: [proxies.clusternet.io]
  resources: [sockets/proxy]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statusfold-socket-user
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statusfold-socket-user}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: clusternet}
