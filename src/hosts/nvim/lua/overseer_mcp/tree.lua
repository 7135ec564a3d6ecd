-- Runs tree.sh, here where the pids are valid, and keeps the watchdog that ends our tasks if Neovim is killed.

local builtin = require("overseer").builtin
---@type string
local script = require("overseer_mcp.tree_script")

local M = {}

---@class mcp.Tree
---@field root? integer The leader, while it has not been waited for
---@field tag? string

---@type { job: integer, prefix: string, tags: integer }?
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

---@param trees mcp.Tree[]
---@param field "root"|"tag"
---@return string
local function join(trees, field)
  return vim
    .iter(trees)
    :map(function(tree)
      return tree[field]
    end)
    :join(" ")
end

---@param mode string
---@param trees mcp.Tree[]
---@param port string
---@param done fun(ok: boolean, output: string)
local function ask(mode, trees, port, done)
  local roots, tags, output = join(trees, "root"), join(trees, "tag"), ""
  if roots == "" and tags == "" then
    return done(false, "")
  end
  start({ mode, tostring(vim.uv.os_getpid()), roots, tags, port }, {
    stdin = "null",
    on_stdout = function(_, data)
      output = output .. table.concat(data)
    end,
    on_exit = function(_, code)
      done(code == 0, output)
    end,
  })
end

---Tells the watchdog which leaders live.
function M.sync()
  if watchdog then
    pcall(vim.api.nvim_chan_send, watchdog.job, join(vim.tbl_keys(guarded), "root") .. "\n")
  end
end

---A tree with a tag of its own, under the watchdog until it is finished.
---@return mcp.Tree
function M.new()
  if not watchdog then
    local prefix = vim.text.hexencode(assert(vim.uv.random(12)))
    watchdog = { job = start({ "guard", prefix }, {}), prefix = prefix, tags = 0 }
  end
  watchdog.tags = watchdog.tags + 1
  local tree = { tag = ("%s.%d."):format(watchdog.prefix, watchdog.tags) }
  guarded[tree] = true
  return tree
end

---@param trees mcp.Tree[]
---@param done fun(survivors: integer[])
function M.finish(trees, done)
  ask("end", trees, "", function(_, output)
    for _, tree in ipairs(trees) do
      tree.root, tree.tag, guarded[tree] = nil, nil, nil
    end
    M.sync()
    if watchdog and next(guarded) == nil then
      pcall(vim.fn.chanclose, watchdog.job, "stdin")
      watchdog = nil
    end
    done(vim.tbl_map(tonumber, vim.split(output, " ", { trimempty = true })))
  end)
end

---@param trees mcp.Tree[]
---@param port integer
---@param done fun(listens: boolean)
function M.listens(trees, port, done)
  ask("listens", trees, tostring(port), done)
end

return M
