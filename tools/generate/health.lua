local function health(status, message)
  return { status = status, message = message }
end

-- Reasons that end without a person. Any other that is not Reconciling, such as a missing Secret, is Degraded.
local passing = {
  ChildTerminating = true,
  ConfigNotReady = true,
  KeystoneNotReady = true,
  NamespaceTerminating = true,
  Progressing = true,
  RollingOut = true,
}

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end
-- Beside the full NetObserv operator, Ready is not ours.
local ready = conditions.ConsoleReady or conditions.Ready

if obj.metadata.deletionTimestamp ~= nil then
  return health("Progressing", ready and ready.status ~= "True" and ready.message or "Being deleted")
end
if (obj.metadata.annotations or {})["flotilla.io/paused"] == "true" then
  return health("Suspended", "Paused by the annotation flotilla.io/paused")
end
if ready == nil or (ready.observedGeneration or status.observedGeneration) ~= obj.metadata.generation then
  return health("Progressing", "Waiting for the operator to see this generation")
end
if ready.status == "True" then
  return health("Healthy", ready.message)
end
local reconciling = conditions.ConsoleReady == nil and conditions.Reconciling
if (reconciling and reconciling.status == "True") or passing[ready.reason or ""] then
  return health("Progressing", ready.message)
end
return health("Degraded", ready.message)
