-- Runs tree.sh, here where the pids are valid, and keeps the watchdog that ends our tasks if Neovim is killed.
-- src/hosts/local/tree.ts is its twin for the local host.

local builtin = require("overseer").builtin
---@type string
local script = require("overseer_mcp.tree_script")

local M = { GRACE_MS = 3000 }

local PRLIMIT = "/usr/bin/prlimit"

---@class mcp.Tree The processes of one run
---@field tag? string Only a task that the bridge made has one
---@field leader? integer
---@field live? boolean The leader has not been waited for
---@field known? string[] The ids of what the leader left behind
---@field waiters? fun(output: string)[] Set while it is being ended
---@field ended? boolean

---@type integer?
local watchdog
---@type table<mcp.Tree, boolean>
local guarded = {}

---@param args string[]
---@param options table
---@return integer job
local function start(args, options)
  options.cwd, options.detach = "/", true
  return builtin.jobstart({ "/bin/sh", "-c", script, "overseer-mcp", unpack(args) }, options)
end

---@param tree mcp.Tree
---@return string text As tree.sh takes it
local function describe(tree)
  return table.concat(
    { tree.tag or "-", tree.leader or "-", tree.live and 1 or 0, table.concat(tree.known or {}, " ") },
    " "
  )
end

---@param mode "look"|"end"|"holder"
---@param trees mcp.Tree[]
---@param argument integer
---@param done fun(output: string)
function M.ask(mode, trees, argument, done)
  if #trees == 0 and mode ~= "holder" then
    return done("")
  end
  local output = ""
  start({ mode, tostring(vim.uv.os_getpid()), table.concat(vim.tbl_map(describe, trees), ";"), tostring(argument) }, {
    stdin = "null",
    stdout_buffered = true,
    on_stdout = function(_, lines)
      output = table.concat(lines, "\n")
    end,
    on_exit = function()
      done(output)
    end,
  })
end

---Tells the watchdog of a new tree, or of a change in one.
---@param tree mcp.Tree
local function guard(tree)
  if tree.tag and not tree.ended then
    watchdog, guarded[tree] = watchdog or start({ "guard" }, {}), true
    pcall(vim.api.nvim_chan_send, watchdog, describe(tree) .. "\n")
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

---The leader's pid may soon be used again, so what it leaves behind has to be known by other means from now on.
---@param tree mcp.Tree
function M.leader_gone(tree)
  if tree.ended or not tree.live or vim.v.exiting ~= vim.NIL then
    return
  end
  M.ask("look", { tree }, 0, function(output)
    tree.live, tree.known = false, {}
    for id in ("\n" .. output):gmatch("\nmember %d+ %d+ (%S+)") do
      table.insert(tree.known, id)
    end
    guard(tree)
  end)
end

---Ends the trees. For one that is being ended already it only waits, as a second SIGTERM cuts a clean-up short.
---@param trees mcp.Tree[]
---@param grace_ms integer
---@param done fun(output: string)
function M.finish(trees, grace_ms, done)
  local fresh, outputs, pending = {}, {}, 1
  ---@param output string
  local function hear(output)
    outputs[output], pending = true, pending - 1
    if pending == 0 then
      done(table.concat(vim.tbl_keys(outputs), "\n"))
    end
  end
  for _, tree in ipairs(trees) do
    if tree.waiters then
      pending = pending + 1
      table.insert(tree.waiters, hear)
    elseif not tree.ended then
      tree.waiters, fresh[#fresh + 1] = {}, tree
    end
  end
  M.ask("end", fresh, grace_ms, function(output)
    local waiters = { hear }
    for _, tree in ipairs(fresh) do
      vim.list_extend(waiters, tree.waiters)
      tree.waiters = nil
      M.discard(tree)
    end
    for _, waiter in ipairs(waiters) do
      waiter(output)
    end
  end)
end

return M
