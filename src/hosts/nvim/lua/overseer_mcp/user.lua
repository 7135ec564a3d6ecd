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

---@param text string
local function tell(text)
  if vim.v.exiting ~= vim.NIL then
    return
  elseif #waiting == 0 then
    vim.defer_fn(show, GATHER_MS)
  end
  waiting[#waiting + 1] = text
end

---Tells the user of an agent's task once, until it has been well again. A check's run is only told by its result.
---@param record mcp.Record
---@param what string
function M.notice(record, what)
  if record.starter and not record.check and not record.failing then
    record.failing = true
    tell(("Agent's task %s %s"):format(shorten(record.task.name, NAME_WIDTH), what))
  end
end

---Each run of a check is a new task, so the checks that the user knows to fail are kept by directory and name.
---@type table<string, boolean>
local failing_checks = {}

---@param record mcp.Record
---@param fails boolean
local function notice_check(record, fails)
  local key = record.task.cwd .. "\n" .. record.check.name
  if fails and not failing_checks[key] then
    tell(("Check %s fails (:OverseerMcpErrors)"):format(shorten(record.check.name, NAME_WIDTH)))
  end
  failing_checks[key] = fails or nil
end

---A client says how a task stands. `errors` come with a verdict that it has read.
---@param request mcp.Request
function M.report(request)
  local args = request.args
  local record = registry.get(args.id)
  record.errors = args.errors or record.errors
  if args.state == "untold" then
    return
  elseif record.check then
    notice_check(record, args.state ~= "well")
  elseif args.state == "well" then
    record.failing = nil
  else
    M.notice(record, args.state == "crashed" and "crashed" or "fails (:OverseerMcpErrors)")
  end
end

---@param record mcp.Record
---@param item { file?: string, line?: integer, column?: integer, severity: string, test?: string, message: string }
---@return table
local function quickfix_entry(record, item)
  local file = item.file ~= "" and item.file or nil
  local check = record.check and ("[%s] "):format(record.check.name) or ""
  local test = item.test and item.test .. ": " or ""
  return {
    filename = file and (vim.startswith(file, "/") and file or record.task.cwd .. "/" .. file),
    lnum = item.line,
    col = item.column,
    type = item.severity == "error" and "E" or "W",
    text = check .. test .. item.message,
  }
end

local function list_errors()
  local items = {}
  for _, record in vim.spairs(registry.records) do
    for _, item in ipairs(record.errors or {}) do
      items[#items + 1] = quickfix_entry(record, item)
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
