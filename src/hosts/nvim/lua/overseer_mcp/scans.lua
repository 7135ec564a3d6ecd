-- Runs tree.sh, here where the pids are valid. Each run reads the table of all processes, so looks that overlap share
-- one, and so do stops. src/hosts/local/scans.ts is its twin.

local builtin = require("overseer").builtin
local turns = require("overseer_mcp.turns")
---@type { words: string[], env: table<string, string> }
local command = require("overseer_mcp.tree_command")

local M = { MEMBERS = 0, HOLDERS = 2 }

-- A stop that sits out its grace period must not hold up the others.
local STOP_TURN_MS = 150

---@class mcp.Sight
---@field output string
---@field trees mcp.Tree[] In the order of their numbers in `output`. Some may be another caller's.
---@field known table<mcp.Tree, string[]> The ids of the members of each tree that has any process
---@field problem? string What the script said, if it has failed

---@param args string[]
---@param options table
---@return integer job
function M.start(args, options)
  options.cwd, options.detach, options.env = "/", true, command.env
  return builtin.jobstart(vim.list_extend(vim.list_slice(command.words), args), options)
end

---@param tree mcp.Tree
---@return string text As tree.sh takes it
function M.describe(tree)
  if tree.unwatched and tree.live then
    tree.live = vim.list_contains(vim.api.nvim_get_proc_children(vim.uv.os_getpid()), tree.leader)
  end
  return table.concat(
    { tree.tag or "-", tree.leader or "-", tree.live and 1 or 0, table.concat(tree.known or {}, " ") },
    " "
  )
end

---@param mode "look"|"end"
---@param trees mcp.Tree[]
---@param argument string
---@param on_line fun(line: string)
---@param done fun(problem?: string)
local function run(mode, trees, argument, on_line, done)
  local unfinished, said = "", ""
  local options = {
    stdin = "null",
    stderr_buffered = true,
    on_stdout = function(_, lines)
      lines[1] = unfinished .. lines[1]
      unfinished = table.remove(lines)
      vim.iter(lines):each(on_line)
    end,
    on_stderr = function(_, lines)
      said = table.concat(lines, "\n")
    end,
    on_exit = function(_, code)
      done(code ~= 0 and said or nil)
    end,
  }
  local ok, job = pcall(function()
    local described = table.concat(vim.tbl_map(M.describe, trees), ";")
    return M.start({ mode, tostring(vim.uv.os_getpid()), described, argument }, options)
  end)
  if not ok or job <= 0 then
    done(ok and "/bin/sh could not be started" or tostring(job))
  end
end

---One caller's error must not leave the others waiting, or keep the turn for ever.
---@param job { done: function }
local function settle(job, ...)
  local ok, problem = pcall(job.done, ...)
  if not ok then
    vim.schedule(function()
      error(problem, 0)
    end)
  end
end

---@param jobs { trees: mcp.Tree[], wanted: integer, done: fun(sight: mcp.Sight) }[]
---@param pass_on function
local function look(jobs, pass_on)
  local trees, is_listed, wanted, lines, known = {}, {}, M.MEMBERS, {}, {}
  for _, job in ipairs(jobs) do
    wanted = math.max(wanted, job.wanted)
    for _, tree in ipairs(job.trees) do
      if not (is_listed[tree] or tree.ended) then
        trees[#trees + 1], is_listed[tree] = tree, true
      end
    end
  end
  ---@param line string
  local function on_line(line)
    lines[#lines + 1] = line
    local kind, number, id = line:match("^(%l+) (%d+) %d+ (%S*)")
    local tree = (kind == "member" or kind == "spared") and trees[tonumber(number)]
    if tree then
      known[tree] = vim.list_extend(known[tree] or {}, { kind == "member" and id or nil })
    end
  end
  ---@param problem? string
  local function finish(problem)
    for _, tree in ipairs(problem and {} or trees) do
      tree.empty_looks = known[tree] and 0 or (tree.empty_looks or 0) + 1
    end
    local sight = { output = table.concat(lines, "\n"), trees = trees, known = known, problem = problem }
    for _, job in ipairs(jobs) do
      settle(job, sight)
    end
    pass_on()
  end
  if #trees == 0 and wanted < M.HOLDERS then
    return finish()
  end
  run("look", trees, tostring(wanted), on_line, finish)
end

---@param jobs { tree: mcp.Tree, grace_ms: integer, done: fun(output: string, problem?: string) }[]
---@param pass_on function
local function stop(jobs, pass_on)
  local trees, graces, reports = {}, {}, {}
  for index, job in ipairs(jobs) do
    trees[index], graces[index], reports[index] = job.tree, job.grace_ms, {}
  end
  ---@param line string
  local function on_line(line)
    local kind, number = line:match("^(%l+) (%d+)")
    local index = tonumber(number) or 0
    local report = reports[index] or {}
    report[#report + 1] = line
    if kind == "ended" then
      reports[index] = nil
      settle(jobs[index], table.concat(report, "\n"))
    end
  end
  run("end", trees, table.concat(graces, " "), on_line, function(problem)
    for index in pairs(reports) do
      settle(jobs[index], "", problem or "")
    end
    pass_on()
  end)
end

---The scan begins after the call.
M.look = turns(look)
---Each job is done as soon as its tree is over.
M.stop = turns(stop, STOP_TURN_MS)

return M
