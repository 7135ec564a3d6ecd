-- What the user sees of agents' tasks: a mark in the task list, a notice of a failure, and the errors on request.

local config = require("overseer.config")
local registry = require("overseer_mcp.registry")

local M = {}

-- Two messages before a redraw raise a hit-enter prompt, so those that come together are shown as one.
local GATHER_MS = 300
local NAME_WIDTH = 30

---@type string[]
local waiting = {}

---@param text string
---@param width integer
---@return string
local function shorten(text, width)
  text = vim.fn.strtrans(vim.fn.strcharpart(text, 0, 300))
  local kept = text
  while #kept > 0 and vim.api.nvim_strwidth(kept) > width - 1 do
    kept = vim.fn.strcharpart(kept, 0, vim.fn.strchars(kept) - 1)
  end
  return kept == text and text or kept .. "…"
end

local function show()
  -- A message would overwrite the command line that the user is typing, or add to a prompt.
  if vim.api.nvim_get_mode().mode:find("^[cr!]") then
    return vim.defer_fn(show, GATHER_MS)
  end
  local text = #waiting == 1 and waiting[1] or ("%d tasks failed: %s"):format(#waiting, table.concat(waiting, "; "))
  waiting = {}
  pcall(vim.notify, shorten(text, vim.v.echospace), vim.log.levels.WARN, { title = "overseer-mcp" })
end

---Tells the user once, until the task has been well again.
---@param record mcp.Record
---@param what string
function M.notice(record, what)
  if not record.starter or record.failing or vim.v.exiting ~= vim.NIL then
    return
  end
  record.failing = true
  if #waiting == 0 then
    vim.defer_fn(show, GATHER_MS)
  end
  waiting[#waiting + 1] = ("Agent's task %s %s"):format(shorten(record.task.name, NAME_WIDTH), what)
end

---A client says how a task stands. `errors` come with a verdict that it has read.
---@param request mcp.Request
function M.report(request)
  local args = request.args
  local record = registry.get(args.id)
  record.errors = args.errors or record.errors
  if args.state == "well" then
    record.failing = nil
  elseif args.state ~= "untold" then
    M.notice(record, args.state == "crashed" and "crashed" or "fails (:OverseerMcpErrors)")
  end
end

local function list_errors()
  local items = {}
  for _, record in vim.spairs(registry.records) do
    for _, item in ipairs(record.errors or {}) do
      local file = item.file:sub(1, 1) == "/" and item.file or record.task.cwd .. "/" .. item.file
      local kind = item.severity == "error" and "E" or "W"
      items[#items + 1] = { filename = file, lnum = item.line, col = item.column, type = kind, text = item.message }
    end
  end
  vim.fn.setqflist({}, " ", { title = "overseer-mcp", items = items })
  if #items == 0 then
    vim.notify("The latest verdicts have no errors.")
  else
    vim.cmd("silent cfirst")
  end
end

vim.api.nvim_create_user_command("OverseerMcpErrors", list_errors, {
  desc = "Fill the quickfix list from the latest verdicts, and go to the first",
})

local render = config.task_list.render
---@param task overseer.Task
config.task_list.render = function(task)
  local lines, record = render(task), registry.records[task.id]
  if record and record.starter and lines[1] then
    lines[1] = vim.list_extend(vim.list_slice(lines[1]), { { " [agent]", "Comment" } })
  end
  return lines
end

return M
