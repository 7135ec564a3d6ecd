-- Makes overseer's providers work in the caller's checkout and environment, and not the editor's.

local variables = require("overseer.vscode.variables")

local M = {}

---@param root string
---@return boolean
local function is_linked_worktree(root)
  local ok, lines = pcall(vim.fn.readfile, root .. "/.git", "", 1)
  return ok and (lines[1] or ""):find("/worktrees/[^/]+$") ~= nil
end

---Runs `work`, which must not wait. Providers read the editor's directory beside the one that they are given, and
---search upwards from a worktree into the main checkout around it. Either way the task would run on other code.
---@generic T
---@param dir? string
---@param work fun(): T?
---@return T
function M.within(dir, work)
  local cwd, find = vim.uv.cwd(), vim.fs.find
  local root = dir and vim.fs.root(dir, ".git")
  if not (dir and root and cwd) or root == vim.fs.root(cwd, ".git") then
    return work()
  end
  if is_linked_worktree(root) then
    ---@diagnostic disable-next-line: duplicate-set-field
    vim.fs.find = function(names, options)
      local stop = options and options.upward and { stop = vim.fs.dirname(root) } or {}
      return find(names, vim.tbl_extend("force", options or {}, stop))
    end
  end
  -- Unlike :cd, this raises no event and leaves the windows alone.
  vim.uv.chdir(dir)
  local ok, result = pcall(work)
  vim.uv.chdir(cwd)
  vim.fs.find = find
  if not ok then
    error(result, 0)
  end
  return result
end

---Runs `work`, in which VS Code's ${env:NAME} becomes a stand-in. The caller's value takes its place only at the spawn,
---as overseer would serialise it with the task.
---@generic T
---@param inherited? table<string, string>
---@param work fun(): T?
---@return T
function M.deferring_variables(inherited, work)
  local replace = variables.replace_vars
  variables.replace_vars = function(text, ...)
    if type(text) == "string" and inherited then
      text = text:gsub("%${env:([%w_]+)}", function(name)
        return inherited[name] and ("{{env.%s}}"):format(name)
      end)
    end
    return replace(text, ...)
  end
  local ok, result = pcall(work)
  variables.replace_vars = replace
  if not ok then
    error(result, 0)
  end
  return result
end

---@param text any
---@param inherited table<string, string>
---@return any text With the values of its stand-ins
function M.fill_variables(text, inherited)
  return type(text) == "string" and (text:gsub("{{env%.([%w_]+)}}", inherited)) or text
end

return M
