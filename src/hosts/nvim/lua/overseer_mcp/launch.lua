-- How the tasks that the bridge made are started and disposed of: with their caller's environment, and tagged so that
-- their processes can be found.

local clients = require("overseer_mcp.clients")
local workspace = require("overseer_mcp.workspace")
local program = require("overseer_mcp.program")
local scans = require("overseer_mcp.scans")
local tree = require("overseer_mcp.tree")

local M = {}

-- Past this, Linux refuses to start the program, and Neovim reports only an exit code.
local MAX_VARIABLE = 2 ^ 17 - 1

---@class mcp.Caller What a client gave for a task and those under it. It has secrets, and overseer never sees it.
---@field inherited? table<string, string>
---@field defaults? table<string, string>
---@field env? table<string, string>

---The command with its program's full path, and its environment above Neovim's. Fails with the cause if it could not
---start.
---@param task { cmd?: string|string[], cwd?: string, env?: table }
---@param caller mcp.Caller
---@return string[] cmd
---@return table<string, string> env
function M.prepare(task, caller)
  local inherited = caller.inherited or {}
  ---@param value any
  local function fill(value)
    return workspace.fill_variables(value, inherited)
  end
  local cwd, own = program.directory(task.cwd), vim.tbl_map(fill, task.env or {})
  local cmd = type(task.cmd) == "table" and vim.tbl_map(fill, task.cmd --[[@as table]]) or fill(task.cmd)
  local env = vim.tbl_extend("force", inherited, { PWD = cwd }, caller.defaults or {}, own)
  for name, value in pairs(env) do
    if #name + #tostring(value) >= MAX_VARIABLE then
      clients.fail(
        "INVALID_ARGUMENT",
        ("The variable %s is over 128 KiB, the system's limit. Use a file."):format(name)
      )
    end
  end
  if type(cmd) ~= "table" then
    return cmd and program.shell_command(cmd) or {}, env
  end
  local whose = own.PATH and ((caller.env or {}).PATH and "the PATH given in env" or "the template's PATH")
    or inherited.PATH and "the caller's PATH (the agent's own)"
    or "Neovim's PATH"
  local found = program.find(tostring(cmd[1]), cwd, env.PATH or vim.env.PATH or "", whose)
  return vim.list_extend({ found }, cmd, 2), env
end

---Ends a task that is not running, which overseer has no way to do.
---@param task overseer.Task
---@param status string
function M.conclude(task, status)
  task.status, task.time_end = status, os.time()
  task:dispatch("on_status", status)
end

---Ends what is left of a task of ours that the user stopped or disposed of: overseer signals only its leader.
---@param record mcp.Record
function M.sweep(record)
  if record.managed and vim.v.exiting == vim.NIL then
    tree.finish(record:open_trees(), tree.GRACE_MS, function() end)
  end
end

---Wraps the start of every run. The task shows its own command and environment before and after.
---@param record mcp.Record
local function wrap_start(record)
  local strategy = record.task.strategy
  local start = strategy.start

  ---@param task overseer.Task
  local function start_tagged(task)
    local cmd, env = M.prepare(task, record:root().caller or {})
    if vim.tbl_get(strategy, "opts", "wrap_opts", "overseer_mcp_one_pipe") then
      cmd = { "/bin/sh", "-c", 'exec "$@" 2>&1', "sh", unpack(cmd) }
    end
    M.sweep(record)
    local new = tree.new()
    record.trees = vim.list_extend(record:open_trees(), { new })
    task.cmd, task.env = tree.mark(new, cmd, env)
    start(strategy, task)
    tree.started(new, record:pid())
  end

  ---@param task overseer.Task
  strategy.start = function(_, task)
    local cmd, env = task.cmd, task.env
    local ok, problem = pcall(start_tagged, task)
    task.cmd, task.env = cmd, env
    if not ok then
      -- overseer only logs this, and leaves the task pending.
      record.failure = type(problem) == "table" and problem
        or { code = "INVALID_ARGUMENT", message = tostring(problem) }
      M.conclude(task, "FAILURE")
      error(record.failure.message, 0)
    end
  end
end

---overseer disposes of finished tasks by itself, without `force`, and tries again later if it is refused. That must
---neither end a process nor drop the only handle on one, so it goes ahead only once a look has found none.
---@param record mcp.Record
local function wrap_dispose(record)
  local dispose = record.task.dispose
  ---@param task overseer.Task
  ---@param force? boolean
  record.task.dispose = function(task, force)
    local trees, run = record:family_trees(), record.run
    if force or #trees == 0 or task:is_running() or (record.parent and record.parent.task:is_disposed()) then
      return dispose(task, force)
    end
    tree.look(trees, scans.MEMBERS, function(sight)
      local may_have_process = sight.problem
        or vim.iter(trees):any(function(open)
          return next(sight.known[open] or {}) ~= nil
        end)
      if not may_have_process and record.run == run and not task:is_running() then
        vim.iter(trees):each(tree.discard)
        dispose(task)
      end
    end)
    return false
  end
end

---@param record mcp.Record
function M.manage(record)
  wrap_dispose(record)
  if record.task.cmd then
    wrap_start(record)
  end
end

return M
