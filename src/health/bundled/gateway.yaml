# A route reports per parent. Every parent that the spec names must answer, and the entry of a former parent is
# never removed. Any reason for Accepted=False but Pending is a refusal.
- group: gateway.networking.k8s.io
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  rule:
    failed: >-
      status.?parents.orValue([]).exists(p, (!has(spec.parentRefs) || spec.parentRefs.exists(r,
      p.parentRef.name == r.name && p.parentRef.?sectionName.orValue('') == r.?sectionName.orValue('') &&
      p.parentRef.?port.orValue(0) == r.?port.orValue(0) &&
      p.parentRef.?namespace.orValue('') in ['', r.?namespace.or(metadata.?namespace).orValue(p.parentRef.?namespace.orValue(''))])) &&
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' &&
      c.?reason.orValue('') != 'Pending' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
    current: >-
      size(status.?parents.orValue([])) > 0 && (has(spec.parentRefs) ? spec.parentRefs.all(r, status.parents.exists(p,
      p.parentRef.name == r.name && p.parentRef.?sectionName.orValue('') == r.?sectionName.orValue('') &&
      p.parentRef.?port.orValue(0) == r.?port.orValue(0) &&
      p.parentRef.?namespace.orValue('') in ['', r.?namespace.or(metadata.?namespace).orValue(p.parentRef.?namespace.orValue(''))] &&
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
      p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))) :
      status.parents.all(p, p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
      p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed']))))
- group: gateway.networking.k8s.io
  kinds: [BackendTLSPolicy]
  rule:
    failed: >-
      status.?ancestors.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
      c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
      c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
    current: >-
      size(status.?ancestors.orValue([])) > 0 && status.ancestors.all(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
      p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
- group: gateway.networking.k8s.io
  kinds: [Gateway]
  rule:
    failed: >-
      ([status] + status.?listeners.orValue([])).exists(p, p.?conditions.orValue([]).exists(c,
      c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending'))
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Programmed' && c.status == 'True' &&
      c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0))
