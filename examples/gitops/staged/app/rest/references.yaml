nameReference:
- kind: ConfigMap
  fieldSpecs:
  - {kind: Manifest, path: template/metadata/annotations/statusfold.io\/revision}
  - {kind: StatusGate, path: spec/revision}
