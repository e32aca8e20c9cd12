# A patch for Argo CD's own ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.ecslike.io_EcsLikeService: |
    local status = obj.status
    if status == nil or status.conditions == nil or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end
    local isTrue, messages = {}, {}
    for _, condition in ipairs(status.conditions) do
      isTrue[condition.type] = condition.status == "True"
      messages[condition.type] = condition.message
    end
    if isTrue.Stalled then return { status = "Degraded", message = messages.Stalled } end
    if isTrue.Reconciling then return { status = "Progressing", message = messages.Reconciling } end
    -- Scaling is not a rollout, so a service below its desiredCount stays healthy while it has a running task.
    if isTrue.Ready or (status.runningCount or 0) > 0 then return { status = "Healthy", message = messages.Ready } end
    return { status = "Progressing", message = messages.Ready }
