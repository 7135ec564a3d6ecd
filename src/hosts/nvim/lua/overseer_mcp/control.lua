-- Starts, stops and restarts tasks, and sends them input.

local Task = require("overseer.task")
local clients = require("overseer_mcp.clients")
local definitions = require("overseer_mcp.definitions")
local launch = require("overseer_mcp.launch")
local registry = require("overseer_mcp.registry")
local templates = require("overseer_mcp.templates")
local tree = require("overseer_mcp.tree")

local M = {}

local ATTACHED_CHECK_MS = 250
-- The line discipline drops the rest in silence.
local TERMINAL_LINE = vim.fn.has("linux") == 1 and 4095 or 1023

---@param record mcp.Record
---@return mcp.Tree[]
local function trees_of(record)
  return vim.tbl_map(function(member)
    return member.tree or { root = member:pid() }
  end, record:family())
end

---Does the two halves of task:stop() with the end of the process tree between them. So the processes get SIGTERM
---and not just a hangup, what they print on the way out is recorded, and no pid is forgotten too early.
---@param record mcp.Record
---@param reason "stopped"|"restarted"|"disposed"
---@param done fun(survivors: integer[])
local function stop(record, reason, done)
  local family, trees, runs = record:family(), trees_of(record), {}
  record.restarting = reason == "restarted"
  for _, member in ipairs(family) do
    member.stopping, runs[member] = reason, member.run
  end
  for _, member in ipairs(family) do
    if member.task:is_running() then
      member.task:finalize("CANCELED")
    elseif member.task:is_pending() then
      launch.conclude(member.task, "CANCELED")
    end
  end
  tree.finish(trees, function(survivors)
    for _, member in ipairs(family) do
      if member.run == runs[member] then
        member.stopping = nil
        member.task.strategy:stop()
        member:close_run()
      end
    end
    if reason == "disposed" then
      for index = #family, 1, -1 do
        family[index].task:dispose(true)
      end
    end
    done(survivors)
  end)
end

---Neovim has no event for a channel that closes, so an attached task looks for itself.
---@param record mcp.Record
---@param channel integer
local function end_with(record, channel)
  if record.task:is_disposed() then
    return
  elseif clients.is_open(channel) then
    vim.defer_fn(function()
      end_with(record, channel)
    end, ATTACHED_CHECK_MS)
  else
    stop(record, "disposed", function() end)
  end
end

---@param args table
---@return table definition
local function define(args)
  local definition = args.template and templates.build(args.template, args.params)
    or definitions.adopt({ cmd = args.cmd, cwd = launch.directory(args.cwd) }, true)
  definition.name = args.name or definition.name
  if args.env then
    definition.env = vim.tbl_extend("force", definition.env or {}, args.env)
  end
  if args.attached then
    definition.strategy = { "jobstart", wrap_opts = { pty = false, clear_env = true, overseer_mcp_one_pipe = true } }
  end
  return definition
end

---@param request mcp.Request
---@return table
function M.start(request)
  local args, agent = request.args, request.agent
  local definition = define(args)
  local duplicate = definitions.find_duplicate(definition)
  -- An empty table would arrive as a list.
  local result = vim.empty_dict()
  result.duplicate = duplicate and duplicate:summary(agent)
  if args.dryRun or (duplicate and args.duplicate == "reuse") then
    return result
  end
  launch.check(definition)
  local task = Task.new(definition)
  local record = registry.get(task.id)
  task.overseer_mcp_owner = agent and { agent = agent, channel = request.channel }
  task:start()
  if record.failure then
    task:dispose(true)
    error(record.failure, 0)
  end
  if args.attached then
    record.reader = { channel = request.channel, offset = 0 }
    end_with(record, request.channel)
  end
  result.started = record:summary(agent)
  return result
end

---@param request mcp.Request
function M.stop(request)
  stop(registry.get(request.args.id), request.args.reason, function(survivors)
    clients.reply(request, "done", survivors)
  end)
end

---@param request mcp.Request
---@return table
function M.rerun(request)
  local record = registry.get(request.args.id)
  local task = record.task
  if record.restarting then
    local ok, problem = pcall(launch.check, task)
    if not ok then
      record.restarting, record.run.ending.outcome = nil, "stopped"
      record:changed()
      error(problem, 0)
    end
    task:reset()
    task:start()
  elseif task:is_complete() then
    clients.fail("INVALID_ARGUMENT", "It was stopped during the restart.")
  end
  if record.failure then
    error(record.failure, 0)
  end
  return record:summary(request.agent)
end

---@param request mcp.Request
---@return table
function M.send(request)
  local args = request.args
  local record = registry.get(args.id)
  local job = record.task.strategy.job_id
  if not job then
    clients.fail("INVALID_ARGUMENT", "This task has no process of its own. Send to one of the tasks under it.")
  end
  local pty = vim.api.nvim_get_chan_info(job).pty
  for line in args.text:gmatch("[^\r\n]+") do
    if pty and #line > TERMINAL_LINE then
      local message = "A terminal takes at most %d bytes on a line, not %d. Send shorter lines, or use a file."
      clients.fail("INVALID_ARGUMENT", message:format(TERMINAL_LINE, #line))
    end
  end
  local enter = pty and "\r" or "\n"
  local ok, problem = pcall(vim.api.nvim_chan_send, job, args.text .. (args.enter and enter or ""))
  if not ok then
    clients.fail("INVALID_ARGUMENT", ("The task takes no input: %s"):format(problem))
  end
  return record:summary(request.agent)
end

---@param request mcp.Request
function M.listens(request)
  tree.listens(trees_of(registry.get(request.args.id)), request.args.port, function(listens)
    clients.reply(request, "done", listens)
  end)
end

return M
