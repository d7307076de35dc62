{{- if .Values.refuseStaging }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-refuse-staging
  labels: {{ include "statusfold.labels" . }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apps.clusternet.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [localizations, globalizations]
  validations:
  # Clusternet itself updates the labels and finalizers of overrides that were staged earlier.
  - expression: object.spec.?overridePolicy.orValue('') == 'ApplyNow' || (oldObject != null && object.spec == oldObject.spec)
    message: set overridePolicy to ApplyNow; statusfold's next status write could roll out a staged override
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-refuse-staging
  labels: {{ include "statusfold.labels" . }}
spec:
  policyName: {{ .Release.Name }}-refuse-staging
  validationActions: [Deny]
{{- end }}
