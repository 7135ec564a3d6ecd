-- Facts about the editor, for `doctor`, the prompts and the choice of a directory.

local M = {}

---overseer.nvim states its version only in its changelog.
---@return string
local function overseer_version()
  local root = debug.getinfo(require("overseer").setup, "S").source:match("^@(.*)/lua/overseer/")
  local ok, lines = pcall(vim.fn.readfile, (root or "") .. "/CHANGELOG.md", "", 10)
  return ok and table.concat(lines, "\n"):match("## %[?(%d+%.%d+%.%d+)") or "2.x"
end

---@return table
function M.describe()
  local version, cwd = vim.version(), vim.fn.getcwd()
  return {
    pid = vim.uv.os_getpid(),
    cwd = cwd,
    version = ("%d.%d.%d"):format(version.major, version.minor, version.patch),
    overseerVersion = overseer_version(),
    exrc = vim.o.exrc,
    hasLocalConfig = vim.uv.fs_stat(cwd .. "/.nvim.lua") ~= nil,
  }
end

---@return { cwd: string, hostname?: string, inode?: string }
function M.place()
  local cwd = vim.fn.getcwd()
  local stat = vim.uv.fs_stat(cwd)
  return { cwd = cwd, hostname = vim.uv.os_gethostname(), inode = stat and ("%.0f"):format(stat.ino) }
end

return M
