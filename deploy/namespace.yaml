apiVersion: v1
kind: Namespace
metadata:
  name: statusfold
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
    # Karmada would otherwise create it in every member.
    namespace.karmada.io/skip-auto-propagation: "true"
