# An invented hub in trouble. Try: statusfold fold -f examples/dump.yaml
apiVersion: v1
items:
- apiVersion: apps.clusternet.io/v1alpha1
  kind: Subscription
  metadata:
    name: shop
    namespace: default
    uid: 6f1c2a9e-5b0d-4c57-9d43-0a8e7b1f3c22
    generation: 1
  spec:
    subscribers:
    - clusterAffinity: {}
    feeds:
    - apiVersion: apps/v1
      kind: Deployment
      namespace: shop
      name: web
  status:
    bindingClusters:
    - berlin/berlin
    - lima/lima
    - osaka/osaka
    - perth/perth
- apiVersion: apps.clusternet.io/v1alpha1
  kind: Manifest
  metadata:
    name: deployments.shop.web
    namespace: clusternet-reserved
    labels:
      apps.clusternet.io/config.group: apps
      apps.clusternet.io/config.version: v1
      apps.clusternet.io/config.kind: Deployment
      apps.clusternet.io/config.namespace: shop
      apps.clusternet.io/config.name: web
  template:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
    spec:
      replicas: 3
      template:
        spec:
          containers:
          - name: web
            image: web:2
- apiVersion: clusters.clusternet.io/v1beta1
  kind: ManagedCluster
  metadata:
    name: berlin
    namespace: berlin
  status:
    heartbeatFrequencySeconds: 180
    lastObservedTime: '2026-03-02T10:00:00Z'
    conditions:
    - type: Ready
      status: 'True'
- apiVersion: apps.clusternet.io/v1alpha1
  kind: Description
  metadata:
    name: shop-generic
    namespace: berlin
    labels:
      apps.clusternet.io/subs.uid: 6f1c2a9e-5b0d-4c57-9d43-0a8e7b1f3c22
  spec:
    deployer: Generic
    raw:
    - eyJhcGlWZXJzaW9uIjoiYXBwcy92MSIsImtpbmQiOiJEZXBsb3ltZW50IiwibWV0YWRhdGEiOnsibmFtZSI6IndlYiIsIm5hbWVzcGFjZSI6InNob3AifSwic3BlYyI6eyJyZXBsaWNhcyI6MywidGVtcGxhdGUiOnsic3BlYyI6eyJjb250YWluZXJzIjpbeyJuYW1lIjoid2ViIiwiaW1hZ2UiOiJ3ZWI6MiJ9XX19fX0=
  status:
    phase: Success
    manifestStatuses:
    - apiVersion: apps/v1
      kind: Deployment
      namespace: shop
      name: web
      observedStatus:
        observedGeneration: 2
        replicas: 3
        updatedReplicas: 3
        readyReplicas: 3
        availableReplicas: 3
- apiVersion: clusters.clusternet.io/v1beta1
  kind: ManagedCluster
  metadata:
    name: lima
    namespace: lima
  status:
    heartbeatFrequencySeconds: 180
    lastObservedTime: '2026-03-02T10:00:00Z'
    conditions:
    - type: Ready
      status: 'True'
- apiVersion: apps.clusternet.io/v1alpha1
  kind: Description
  metadata:
    name: shop-generic
    namespace: lima
    labels:
      apps.clusternet.io/subs.uid: 6f1c2a9e-5b0d-4c57-9d43-0a8e7b1f3c22
  spec:
    deployer: Generic
    raw:
    - eyJhcGlWZXJzaW9uIjoiYXBwcy92MSIsImtpbmQiOiJEZXBsb3ltZW50IiwibWV0YWRhdGEiOnsibmFtZSI6IndlYiIsIm5hbWVzcGFjZSI6InNob3AifSwic3BlYyI6eyJyZXBsaWNhcyI6MywidGVtcGxhdGUiOnsic3BlYyI6eyJjb250YWluZXJzIjpbeyJuYW1lIjoid2ViIiwiaW1hZ2UiOiJ3ZWI6MiJ9XX19fX0=
  status:
    phase: Success
    manifestStatuses:
    - apiVersion: apps/v1
      kind: Deployment
      namespace: shop
      name: web
      observedStatus:
        observedGeneration: 2
        replicas: 3
        updatedReplicas: 3
        readyReplicas: 1
        availableReplicas: 1
- apiVersion: clusters.clusternet.io/v1beta1
  kind: ManagedCluster
  metadata:
    name: osaka
    namespace: osaka
  status:
    heartbeatFrequencySeconds: 180
    lastObservedTime: '2026-03-02T10:00:00Z'
    conditions:
    - type: Ready
      status: 'True'
- apiVersion: apps.clusternet.io/v1alpha1
  kind: Description
  metadata:
    name: shop-generic
    namespace: osaka
    labels:
      apps.clusternet.io/subs.uid: 6f1c2a9e-5b0d-4c57-9d43-0a8e7b1f3c22
  spec:
    deployer: Generic
    raw:
    - eyJhcGlWZXJzaW9uIjoiYXBwcy92MSIsImtpbmQiOiJEZXBsb3ltZW50IiwibWV0YWRhdGEiOnsibmFtZSI6IndlYiIsIm5hbWVzcGFjZSI6InNob3AifSwic3BlYyI6eyJyZXBsaWNhcyI6MywidGVtcGxhdGUiOnsic3BlYyI6eyJjb250YWluZXJzIjpbeyJuYW1lIjoid2ViIiwiaW1hZ2UiOiJ3ZWI6MiJ9XX19fX0=
  status:
    phase: Failure
    reason: 'exceeded quota: compute, requested: cpu=3'
- apiVersion: clusters.clusternet.io/v1beta1
  kind: ManagedCluster
  metadata:
    name: perth
    namespace: perth
  status:
    heartbeatFrequencySeconds: 180
    lastObservedTime: '2026-03-02T09:41:00Z'
    conditions:
    - type: Ready
      status: 'True'
- apiVersion: apps.clusternet.io/v1alpha1
  kind: Description
  metadata:
    name: shop-generic
    namespace: perth
    labels:
      apps.clusternet.io/subs.uid: 6f1c2a9e-5b0d-4c57-9d43-0a8e7b1f3c22
  spec:
    deployer: Generic
    raw:
    - eyJhcGlWZXJzaW9uIjoiYXBwcy92MSIsImtpbmQiOiJEZXBsb3ltZW50IiwibWV0YWRhdGEiOnsibmFtZSI6IndlYiIsIm5hbWVzcGFjZSI6InNob3AifSwic3BlYyI6eyJyZXBsaWNhcyI6MywidGVtcGxhdGUiOnsic3BlYyI6eyJjb250YWluZXJzIjpbeyJuYW1lIjoid2ViIiwiaW1hZ2UiOiJ3ZWI6MiJ9XX19fX0=
  status:
    phase: Success
    manifestStatuses:
    - apiVersion: apps/v1
      kind: Deployment
      namespace: shop
      name: web
      observedStatus:
        observedGeneration: 2
        replicas: 3
        updatedReplicas: 3
        readyReplicas: 3
        availableReplicas: 3
kind: List
