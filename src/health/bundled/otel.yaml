# Ready pods are counted in a string such as "1/3". A sidecar has none, and 0/0 is right only if none was asked for.
- group: opentelemetry.io
  kinds: [OpenTelemetryCollector]
  rule:
    current: >-
      spec.?mode.orValue('') == 'sidecar' || spec.?replicas.orValue(1) == 0 ||
      status.?scale.?replicas.orValue(0) > 0 &&
      status.scale.?statusReplicas.orValue('').startsWith(string(status.scale.replicas) + '/')
    message: >-
      status.scale.statusReplicas + ' replicas ready'
