-- The processes of each run, and the watchdog that ends our tasks if Neovim is killed.
-- src/hosts/local/tree.ts is its twin for the local host.

local scans = require("overseer_mcp.scans")

local M = { GRACE_MS = 3000 }

local PRLIMIT = "/usr/bin/prlimit"

---@class mcp.Tree The processes of one run
---@field tag? string Only a task that the bridge made has one
---@field leader? integer
---@field live? boolean The leader has not been waited for
---@field known? string[] The ids of what the leader left behind
---@field empty_looks? integer How many in a row have found no process
---@field unwatched? boolean Its stop has failed, so nothing will tell of its leader's exit
---@field waiters? fun(output: string, problem?: string)[] Set while it is being ended
---@field ended? boolean

---@type integer?
local watchdog
---@type table<mcp.Tree, boolean>
local guarded = {}

---Tells the watchdog of a new tree, or of a change in one.
---@param tree mcp.Tree
local function guard(tree)
  if tree.tag and not tree.ended then
    watchdog, guarded[tree] = watchdog or scans.start({ "guard" }, {}), true
    pcall(vim.api.nvim_chan_send, watchdog, scans.describe(tree) .. "\n")
  end
end

---@param tree mcp.Tree
function M.discard(tree)
  tree.ended, guarded[tree] = true, nil
  if watchdog and tree.tag then
    pcall(vim.api.nvim_chan_send, watchdog, tree.tag .. "\n")
    if next(guarded) == nil then
      pcall(vim.fn.chanclose, watchdog, "stdin")
      watchdog = nil
    end
  end
end

---A tree with a tag of its own, under the watchdog until it has ended.
---@return mcp.Tree
function M.new()
  local digits = assert(vim.uv.random(17)):gsub(".", function(byte)
    return byte:byte() % 10
  end)
  local tree = { tag = "2" .. digits }
  guard(tree)
  return tree
end

---@return boolean
local function can_set_limit()
  local limits = vim.fn.executable(PRLIMIT) == 1 and vim.fn.readfile("/proc/self/limits") or {}
  return table.concat(limits, "\n"):find("Max resident set +%w+ +unlimited") ~= nil
end

---The command and its environment, with the tag in both. The tags of tasks around this editor stay.
---@param tree mcp.Tree
---@param cmd string[]
---@param env table<string, string>
---@return string[] cmd
---@return table<string, string> env
function M.mark(tree, cmd, env)
  local prefix = can_set_limit() and { PRLIMIT, ("--rss=%s:"):format(tree.tag), "--" } or {}
  local tags = table.concat({ tree.tag, vim.env.OVERSEER_MCP_TASK }, ":")
  return vim.list_extend(prefix, cmd), vim.tbl_extend("force", env, { OVERSEER_MCP_TASK = tags })
end

---@param tree mcp.Tree
---@param leader? integer
function M.started(tree, leader)
  tree.leader, tree.live = leader, leader ~= nil
  guard(tree)
end

---One look can miss a daemon, if that forks and exits just then. After two, a tree needs no scan ever again.
---@param trees mcp.Tree[]
---@param wanted integer
---@param done fun(sight: mcp.Sight)
function M.look(trees, wanted, done)
  if #trees == 0 and wanted ~= scans.HOLDERS then
    return done({ output = "", trees = {}, known = {} })
  end
  ---@param sight mcp.Sight
  local function hear(sight)
    for _, tree in ipairs(trees) do
      if (tree.empty_looks or 0) >= 2 and tree.leader and not (tree.live or tree.ended) then
        M.discard(tree)
      end
    end
    done(sight)
  end
  scans.look({ { trees = trees, wanted = wanted, done = hear } })
end

---The leader's pid may soon be used again, so what it leaves behind has to be known by other means from now on.
---@param tree mcp.Tree
function M.leader_gone(tree)
  if tree.ended or not tree.live or vim.v.exiting ~= vim.NIL then
    return
  end
  M.look({ tree }, scans.MEMBERS, function(sight)
    tree.live, tree.known = false, sight.known[tree]
    guard(tree)
  end)
end

---@param tree mcp.Tree
---@return fun(output: string, problem?: string) conclude Tells all who wait for its end
local function conclusion(tree)
  return function(output, problem)
    local waiters = tree.waiters or {}
    tree.waiters, tree.unwatched = nil, problem ~= nil
    if not problem then
      M.discard(tree)
    end
    for _, waiter in ipairs(waiters) do
      waiter(output, problem)
    end
  end
end

---Ends the trees. For one that is being ended already it only waits, as a second SIGTERM cuts a clean-up short.
---@param trees mcp.Tree[]
---@param grace_ms integer
---@param done fun(output: string, problem?: string) After a problem, the trees that it hit stay open for another try
function M.finish(trees, grace_ms, done)
  local jobs, outputs, pending, failure = {}, {}, 1, nil
  ---@param output string
  ---@param problem? string
  local function hear(output, problem)
    outputs[#outputs + 1], pending, failure = output, pending - 1, failure or problem
    if pending == 0 then
      done(table.concat(outputs, "\n"), failure)
    end
  end
  for _, tree in ipairs(trees) do
    if not (tree.waiters or tree.ended) then
      tree.waiters, jobs[#jobs + 1] = {}, { tree = tree, grace_ms = grace_ms, done = conclusion(tree) }
    end
    if tree.waiters then
      pending = pending + 1
      table.insert(tree.waiters, hear)
    end
  end
  scans.stop(jobs)
  hear("")
end

return M
