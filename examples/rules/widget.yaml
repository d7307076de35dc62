apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata:
  name: widgets
spec:
  group: example.com
  kind: Widget
  inProgress: status.phase == 'Warming'
  failed: status.phase == 'Broken'
  current: status.phase == 'Serving' && status.spinning == spec.size
  message: "status.phase + ', ' + string(status.?spinning.orValue(0)) + ' spinning'"
