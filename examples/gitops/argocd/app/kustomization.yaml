resources: [manifests.yaml, subscription.yaml, gate.yaml, post-sync.yaml]
configurations: [references.yaml]
# The hash of these files is the revision. This one is among them, so that `images:` counts too.
# The ConfigMaps are never applied, and there is one for each namespace
# because Kustomize rewrites a reference only within its own.
configMapGenerator:
- name: revision
  namespace: default
  files: [manifests.yaml, subscription.yaml, kustomization.yaml]
  options: {annotations: {config.kubernetes.io/local-config: "true"}}
- name: revision
  namespace: clusternet-reserved
  files: [manifests.yaml, subscription.yaml, kustomization.yaml]
  options: {annotations: {config.kubernetes.io/local-config: "true"}}
patches:
- target: {kind: Manifest}
  patch: |
    apiVersion: apps.clusternet.io/v1alpha1
    kind: Manifest
    metadata: {name: any}
    template: {metadata: {annotations: {statusfold.io/revision: revision}}}
