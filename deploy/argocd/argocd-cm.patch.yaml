# kubectl -n argocd patch configmap argocd-cm --type merge --patch-file deploy/argocd/argocd-cm.patch.yaml
data:
  resource.customizations.health.apps.clusternet.io_Subscription: &check |
    -- Argo CD honours this annotation in an Application's health, but not in a sync.
    if (obj.metadata.annotations or {})["argocd.argoproj.io/ignore-healthcheck"] == "true" then
      return {status = "Healthy", message = "Its health is ignored"}
    end
    local status = obj.status or {}
    local holds, ready = {}, nil
    for _, condition in ipairs(status.conditions or {}) do
      holds[condition.type] = condition.status == "True"
      if condition.type == "Ready" then
        ready = condition
      end
    end
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for statusfold to see this generation"}
    elseif holds.Stalled then
      return {status = "Degraded", message = ready.message}
    elseif holds.Ready then
      return {status = "Healthy", message = ready.message}
    elseif status.summary ~= nil and status.summary.health == "Suspended" then
      return {status = "Suspended", message = ready.message}
    end
    return {status = "Progressing", message = ready.message}
  resource.customizations.health.statusfold.io_StatusRollup: *check
  resource.customizations.health.statusfold.io_StatusGate: *check
