resources: [stage.yaml]
images:
- {name: nginx, newTag: "1.29"}
configurations: [references.yaml]
# The hash of these files is the stage's revision. The ConfigMaps are never applied.
configMapGenerator:
- name: canary
  namespace: default
  files: [stage.yaml, kustomization.yaml]
  options: {annotations: {config.kubernetes.io/local-config: "true"}}
- name: canary
  namespace: clusternet-reserved
  files: [stage.yaml, kustomization.yaml]
  options: {annotations: {config.kubernetes.io/local-config: "true"}}
