# Clusternet only. No override can be staged, so every source workload can safely get a status.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- policy.yaml
patches:
- target: {kind: Deployment, name: statusfold}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --workload-status=safe}
