# For hubs that install Clusternet's CRDs with Kustomize: list this folder under `components`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: subscriptions.patch.yaml
  target: {kind: CustomResourceDefinition, name: subscriptions.apps.clusternet.io}
