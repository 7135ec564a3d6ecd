-- The record of every overseer task, by its id. tracking.lua keeps it up to date.

local clients = require("overseer_mcp.clients")

local M = {
  ---@type table<integer, mcp.Record>
  records = {},
  ---Rises when a task comes or goes.
  revision = 0,
  ---The highest id that any task has had.
  last_id = 0,
  ---Marks the task definitions that this bridge made; the value is the template's name, or true.
  MARK = "overseer_mcp_made",
}

---@param id integer
---@return mcp.Record
function M.get(id)
  return M.records[id] or clients.fail("NOT_FOUND", ("Task %d no longer exists. List the tasks."):format(id))
end

function M.changed()
  M.revision = M.revision + 1
  clients.wake(M)
end

return M
