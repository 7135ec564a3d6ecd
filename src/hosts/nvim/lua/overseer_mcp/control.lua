-- Starts, stops and restarts tasks, and looks at their processes.

local Task = require("overseer.task")
local clients = require("overseer_mcp.clients")
local definitions = require("overseer_mcp.definitions")
local dependencies = require("overseer_mcp.dependencies")
local duplicates = require("overseer_mcp.duplicates")
local launch = require("overseer_mcp.launch")
local matcher = require("overseer_mcp.matcher")
local program = require("overseer_mcp.program")
local registry = require("overseer_mcp.registry")
local templates = require("overseer_mcp.templates")
local tree = require("overseer_mcp.tree")

local M = {}

local ATTACHED_CHECK_MS = 250

---@param task overseer.Task
local function cancel(task)
  if task:is_running() then
    task:finalize("CANCELED")
  elseif task:is_pending() or (task.status == "FAILURE" and matcher.is_background(task)) then
    -- A background task that has crashed starts again shortly, unless its status changes.
    launch.conclude(task, "CANCELED")
  end
end

---Does the two halves of task:stop() with the end of the process tree between them. So the processes get SIGTERM
---and not just a hangup, what they print on the way out is recorded, and no pid is forgotten too early.
---@param record mcp.Record
---@param reason "stopped"|"restarted"|"disposed"
---@param grace_ms integer
---@param done fun(result: { output: string, status: string }, problem?: string)
local function stop(record, reason, grace_ms, done)
  local family, runs = record:family(), {}
  record.disposing = record.disposing or reason == "disposed"
  record.restarting = reason == "restarted" and not record.disposing
  for _, member in ipairs(family) do
    member.stopping, runs[member] = reason, member.run
  end
  for _, member in ipairs(family) do
    cancel(member.task)
  end
  local status = record.task.status
  tree.finish(record:family_trees(), grace_ms, function(output, problem)
    for _, member in ipairs(family) do
      if member.run == runs[member] then
        member.stopping = nil
        -- Without its job, a later stop could not know the leader.
        if not problem then
          member.task.strategy:stop()
        end
        member:close_run()
      end
    end
    if problem then
      record.disposing, record.restarting = nil, nil
    elseif reason == "disposed" and record.run ~= runs[record] and not record.task:is_disposed() then
      -- The user, or a component, started it again in the meantime.
      return stop(record, reason, grace_ms, done)
    elseif reason == "disposed" then
      for index = #family, 1, -1 do
        family[index].task:dispose(true)
      end
    end
    done({ output = output, status = status }, problem)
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
    stop(record, "disposed", tree.GRACE_MS, function() end)
  end
end

---@param args table
---@return table definition
local function define(args)
  local definition = args.template and templates.build(args.template, args.params, args.inherited)
    or definitions.adopt({ cmd = args.cmd, cwd = program.directory(args.cwd) }, true)
  definition.name = args.name or definition.name
  if args.env then
    definition.env = vim.tbl_extend("force", definition.env or {}, args.env)
  end
  if args.attached then
    local terminal = args.terminal == true
    local options = { pty = terminal, clear_env = args.inherited ~= nil, overseer_mcp_one_pipe = not terminal }
    definition.strategy = { "jobstart", wrap_opts = options }
  elseif args.terminal ~= nil and definition.cmd and not definition.strategy then
    definition.strategy = { "jobstart", use_terminal = args.terminal }
  end
  return definition
end

---@param request mcp.Request
---@return table
function M.start(request)
  local args, agent = request.args, request.agent
  local definition = define(args)
  local duplicate = duplicates.find(definition, definition[registry.MARK], nil, args.lingering)
  -- An empty table would arrive as a list.
  local result = vim.empty_dict()
  result.duplicate = duplicate and duplicate:summary(agent)
  if args.dryRun or (duplicate and args.duplicate == "reuse") then
    return result
  end
  local caller = { inherited = args.inherited, defaults = args.defaults, env = args.env }
  launch.prepare(definition, caller)
  dependencies.check(definition)
  local task = Task.new(definition)
  local record = registry.get(task.id)
  record.caller, record.check = caller, args.check
  record.starter = agent and { agent = agent, channel = request.channel }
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
---@param result table
---@param code "LOOK"|"END"
---@param problem? string What tree.sh said as it failed
local function answer(request, result, code, problem)
  clients.reply(request, problem and "failed" or "done", problem and { code = code, message = problem } or result)
end

---@param request mcp.Request
function M.stop(request)
  local args = request.args
  stop(registry.get(args.id), args.reason, args.graceMs, function(result, problem)
    answer(request, result, "END", problem)
  end)
end

---A task of the user's may open its output when it starts, which is not for a client to set off.
---@param task overseer.Task
local function start_quietly(task)
  local opener = task:get_component("open_output") or {}
  local on_start = opener.on_start
  opener.on_start = nil
  task:start()
  opener.on_start = on_start
end

---src/hosts/local/host.ts does the same.
---@param record mcp.Record
---@param callers? table<string, string>
---@return string[]? names Nil for a task that has nobody's environment but the editor's
local function differing_variables(record, callers)
  local first = record:root().caller or {}
  local inherited = first.inherited
  if not (callers and inherited) then
    return nil
  end
  local overridden = vim.tbl_extend("force", first.defaults or {}, record.task.env or {})
  return vim.tbl_filter(function(name)
    return not overridden[name] and inherited[name] ~= callers[name]
  end, vim.tbl_keys(vim.tbl_extend("force", inherited, callers)))
end

---@param request mcp.Request
---@return table
function M.rerun(request)
  local record, env = registry.get(request.args.id), request.args.env
  local task = record.task
  if record.restarting then
    local caller = record:root().caller or {}
    local changed = { cmd = task.cmd, cwd = task.cwd, env = vim.tbl_extend("force", task.env or {}, env or {}) }
    local ok, problem = pcall(launch.prepare, changed, caller)
    if not ok then
      record.restarting, record.run.ending.outcome = nil, "stopped"
      record:changed()
      error(problem, 0)
    end
    record.failing = nil
    record:add_env(env)
    if record.caller then
      record.caller.env = vim.tbl_extend("force", record.caller.env or {}, env or {})
    end
    task:reset()
    start_quietly(task)
  elseif task:is_complete() then
    clients.fail("INVALID_ARGUMENT", "It was stopped during the restart.")
  elseif env and next(env) then
    clients.fail("INVALID_ARGUMENT", "Another restart got there first, without this env. Restart it again.")
  end
  if record.failure then
    error(record.failure, 0)
  end
  local differs = differing_variables(record, request.args.callers)
  return vim.tbl_extend("error", record:summary(request.agent), { differs = differs })
end

---Replies with what tree.sh prints about these tasks, or about all, and the task of each tree.
---@param request mcp.Request
function M.look(request)
  local trees, owner_of = {}, {}
  for _, id in ipairs(request.args.ids or vim.tbl_keys(registry.records)) do
    for _, open in ipairs(registry.records[id] and registry.records[id]:open_trees() or {}) do
      trees[#trees + 1], owner_of[open] = open, id
    end
  end
  tree.look(trees, request.args.wanted, function(sight)
    local owners = vim.tbl_map(function(seen)
      return owner_of[seen] or 0
    end, sight.trees)
    answer(request, { output = sight.output, owners = owners }, "LOOK", sight.problem)
  end)
end

return M
