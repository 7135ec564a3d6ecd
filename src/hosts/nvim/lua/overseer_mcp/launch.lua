-- How the tasks that the bridge made are started: checked first, and tagged so that their processes can be found.

local clients = require("overseer_mcp.clients")
local tree = require("overseer_mcp.tree")

local M = {}

---@param path? string
---@return string absolute
function M.directory(path)
  path = vim.fs.abspath(vim.fs.normalize(path or vim.fn.getcwd(), { expand_env = false }))
  path = vim.fs.normalize(path, { expand_env = false })
  if vim.fn.isdirectory(path) == 0 then
    clients.fail("DIRECTORY", path)
  end
  return path
end

---jobstart would look in Neovim's directory and PATH, not in the task's.
---@param program string
---@param cwd string
---@param env? table<string, string>
---@return string absolute
local function find_program(program, cwd, env)
  local folders = program:find("/", 1, true) and { "" } or vim.split(env and env.PATH or vim.env.PATH or "", ":")
  for _, folder in ipairs(folders) do
    local path = folder == "" and program or folder .. "/" .. program
    path = path:sub(1, 1) == "/" and path or cwd .. "/" .. path
    if vim.fn.executable(path) == 1 then
      return path
    end
  end
  return clients.fail("PROGRAM", program)
end

---Fails with the cause if the task could not start.
---@param task { cmd?: string|string[], cwd?: string, env?: table }
---@return string|string[]|nil cmd With the program's full path
function M.check(task)
  local cwd, cmd = M.directory(task.cwd), task.cmd
  if type(cmd) ~= "table" then
    return cmd
  end
  return vim.list_extend({ find_program(tostring(cmd[1]), cwd, task.env) }, cmd, 2)
end

---Ends a pending task, which overseer has no way to do.
---@param task overseer.Task
---@param status string
function M.conclude(task, status)
  task.status, task.time_end = status, os.time()
  task:dispatch("on_status", status)
end

---Ends what is left of a task of ours that the user stopped or disposed of: overseer signals only its leader.
---@param record mcp.Record
function M.sweep(record)
  local left = record.tree
  record.tree = nil
  if left and left.tag and vim.v.exiting == vim.NIL then
    tree.finish({ left }, function() end)
  end
end

---Wraps the start of every run. The task shows its own command and environment before and after.
---@param record mcp.Record
function M.manage(record)
  local strategy = record.task.strategy
  local start = strategy.start
  if not record.task.cmd then
    return
  end

  ---@param task overseer.Task
  local function start_tagged(task)
    local cmd = M.check(task)
    if type(cmd) == "table" and vim.tbl_get(strategy, "opts", "wrap_opts", "overseer_mcp_one_pipe") then
      cmd = { "/bin/sh", "-c", 'exec "$@" 2>&1', "sh", unpack(cmd) }
    end
    M.sweep(record)
    record.tree = tree.new()
    task.cmd, task.env = cmd, vim.tbl_extend("force", task.env or {}, { OVERSEER_MCP_TASK = record.tree.tag })
    start(strategy, task)
    record.tree.root = record:pid()
    tree.sync()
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

return M
