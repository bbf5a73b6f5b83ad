-- Without this, a sync wave does not wait for the Applications of the wave before it.
local status = obj.status or {}
local health, sync, operation = status.health or {}, status.sync or {}, status.operationState or {}
-- An Application that has applied nothing yet can be Healthy.
if health.status == nil or (sync.status ~= "Synced" and operation.phase == nil) then
  return { status = "Progressing", message = "Waiting for its first sync" }
end
return { status = health.status, message = health.message or "" }
