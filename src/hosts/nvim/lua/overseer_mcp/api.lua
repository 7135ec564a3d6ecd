-- The bridge's entry point: one function that takes a request and replies by notification. Nothing here waits.

local clients = require("overseer_mcp.clients")
local control = require("overseer_mcp.control")
local editor = require("overseer_mcp.editor")
local input = require("overseer_mcp.input")
local memory = require("overseer_mcp.memory")
local user = require("overseer_mcp.user")
local registry = require("overseer_mcp.registry")
local templates = require("overseer_mcp.templates")

require("overseer_mcp.tracking")

local MAX_FINDINGS = 5000

---Methods that return their answer.
---@type table<string, fun(request: mcp.Request): any>
local immediate = {
  start = control.start,
  rerun = control.rerun,
  editor = editor.describe,
  place = editor.place,
  remember = memory.add,
  report = user.report,
}

---Methods that reply for themselves.
---@type table<string, fun(request: mcp.Request)>
local deferred = {
  stop = control.stop,
  send = input.send,
  look = control.look,
  templates = templates.list,
}

-- These change something or take a while. They do not begin once the caller may have given up, and say when they do.
local announced = {
  start = true,
  rerun = true,
  send = true,
  mark = true,
  remember = true,
  stop = true,
  look = true,
  templates = true,
}

function immediate.list(request)
  local tasks = vim.tbl_map(function(record)
    return record:summary(request.agent)
  end, vim.tbl_values(registry.records))
  table.sort(tasks, function(a, b)
    return a.id > b.id
  end)
  return tasks
end

function immediate.last_id()
  return registry.last_id
end

function immediate.get(request)
  return registry.get(request.args.id):summary(request.agent)
end

function immediate.mark(request)
  local record = registry.get(request.args.id)
  record.marks = vim.tbl_extend("force", record.marks or {}, request.args.marks)
end

function immediate.read(request)
  return registry.get(request.args.id).journal:read(request.args.from, request.args.to)
end

function immediate.findings(request)
  local findings = registry.get(request.args.id).findings
  if not findings then
    return nil
  end
  local items = vim.iter(findings.diagnostics):take(MAX_FINDINGS):map(function(item)
    local file = item.filename or (item.bufnr and item.bufnr > 0 and vim.api.nvim_buf_get_name(item.bufnr))
    local code, column, line = item.code or item.nr, tonumber(item.col), tonumber(item.lnum)
    return file
        and line
        and {
          file = file,
          line = line,
          column = column and column > 0 and column or nil,
          type = item.type,
          code = code and not tostring(code):match("^%-?[01]?$") and tostring(code) or nil,
          message = item.text or "",
        }
      or nil
  end)
  return { offset = findings.offset, items = items:totable() }
end

function deferred.next(request)
  local record = registry.get(request.args.id)
  if record.reader and record.reader.channel == request.channel then
    record.reader.offset = request.args.from.offset
    record:pace()
  end
  clients.answer_or_park(record, request, function()
    return registry.get(request.args.id):update(request.args, request.agent)
  end)
end

function deferred.next_list(request)
  clients.answer_or_park(registry, request, function()
    return registry.revision ~= request.args.revision and registry.revision or nil
  end)
end

function deferred.cancel(request)
  clients.drop(function(other)
    return other.channel == request.channel and other.ticket == request.args.ticket
  end)
end

local newest_channel = 0

---@param request mcp.Request
local function dispatch(request)
  -- Each new connection clears away what dead ones left parked, so that cannot pile up.
  if request.channel > newest_channel then
    newest_channel = request.channel
    clients.drop(function(other)
      return not clients.is_open(other.channel)
    end)
  end
  if announced[request.method] then
    if clients.now() > request.deadline or not clients.is_open(request.channel) then
      return clients.reply(request, "expired")
    end
    clients.reply(request, "accepted")
  end
  if deferred[request.method] then
    deferred[request.method](request)
  else
    clients.reply(request, "done", immediate[request.method](request))
  end
end

return {
  ---@param request mcp.Request
  call = function(request)
    clients.attempt(request, dispatch, request)
  end,
  ---What the bridge holds, for anyone who suspects a leak.
  ---@return { journals: integer, subscriptions: integer }
  usage = function()
    return { journals = vim.tbl_count(registry.records), subscriptions = clients.count_parked() }
  end,
}
