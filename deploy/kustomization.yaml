# The controller. CRDs are a separate, privileged step: statusfold crds install.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: statusfold
labels:
- pairs:
    app.kubernetes.io/name: statusfold
    app.kubernetes.io/instance: statusfold
  includeSelectors: true
resources:
- namespace.yaml
- rbac.yaml
- controller.yaml
# components: [refuse-staging]
images:
- name: statusfold
  newTag: 0.2.0
