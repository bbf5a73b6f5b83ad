-- Without this, a sync wave does not wait for the Applications of the wave before it.
local status = obj.status or {}
local health, sync = status.health or {}, status.sync or {}
-- Objects that are not applied yet do not count in an Application's own health.
if health.status == nil or (health.status == "Healthy" and sync.status ~= "Synced") then
  return { status = "Progressing", message = "Waiting until it is Synced" }
end
return { status = health.status, message = health.message or "" }
