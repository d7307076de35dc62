# Ready is Unknown while Knative works, whatever its reason says, so False is a failure.
- group: serving.knative.dev
  kinds: [Service, Configuration, Revision, Route, DomainMapping]
  rule: &ready
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
- group: eventing.knative.dev
  kinds: [Broker, Trigger]
  rule: *ready
