-- Makes overseer's providers work in a checkout other than the editor's.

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
---@param work fun(): T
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

return M
