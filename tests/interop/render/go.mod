module statusfold/tests/interop/render

go 1.25.0

require (
	github.com/evanphx/json-patch v5.7.0+incompatible
	sigs.k8s.io/yaml v1.4.0
)

require github.com/pkg/errors v0.9.1 // indirect
