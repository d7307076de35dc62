# An upgrade that awaits manual approval leaves the installed operator running.
# CatalogSourcesUnhealthy is about every catalog in sight, of which only its own matters.
- group: operators.coreos.com
  kinds: [Subscription]
  rule:
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type in ['InstallPlanFailed', 'InstallPlanMissing', 'ResolutionFailed', 'BundleUnpackFailed'] && c.status == 'True') ||
      status.?conditions.orValue([]).exists(c, c.type == 'CatalogSourcesUnhealthy' && c.status == 'True') &&
      !status.?catalogHealth.orValue([]).exists(h, h.?healthy.orValue(false) && h.catalogSourceRef.name == spec.?source.orValue(''))
    current: >-
      status.?state.orValue('') == 'AtLatestKnown' || has(status.installedCSV) &&
      status.?conditions.orValue([]).exists(c, c.type == 'InstallPlanPending' && c.status == 'True' && c.?reason.orValue('') == 'RequiresApproval')
