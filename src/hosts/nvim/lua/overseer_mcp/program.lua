-- What can be known of a command before it is started, so that a failure can name its cause.

local clients = require("overseer_mcp.clients")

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

---@param path string
---@param cwd string
---@return string
local function absolute(path, cwd)
  return path:sub(1, 1) == "/" and path or cwd .. "/" .. path
end

---Neovim would report only a bare exit code for these.
---@param path string
---@param cwd string
local function check_interpreter(path, cwd)
  local file = io.open(path, "rb")
  if not file then
    return
  end
  local line = (file:read(256) or ""):match("^[^\n]*")
  file:close()
  local interpreter = line:match("^#![ \t]*([^ \t]+)")
  if interpreter and (line:sub(-1) == "\r" or vim.fn.executable(absolute(interpreter, cwd)) == 0) then
    clients.fail("INTERPRETER", path, line)
  end
end

---jobstart would look in Neovim's directory and PATH, not in the task's.
---@param program string
---@param cwd string
---@param path string
---@param whose string Where `path` came from
---@return string absolute
function M.find(program, cwd, path, whose)
  for _, folder in ipairs(program:find("/", 1, true) and { "" } or vim.split(path, ":")) do
    local candidate = absolute(folder == "" and program or folder .. "/" .. program, cwd)
    if vim.fn.executable(candidate) == 1 then
      check_interpreter(candidate, cwd)
      return candidate
    end
  end
  return clients.fail("PROGRAM", program, whose)
end

---The words that jobstart would make of a shell command.
---@param line string
---@return string[]
function M.shell_command(line)
  local shell = vim.o.shell:gsub('"', "")
  local words = vim.fn.executable(shell) == 1 and { shell } or vim.split(shell, "%s+", { trimempty = true })
  words[1] = vim.fn.exepath(words[1])
  return vim.list_extend(words, vim.list_extend(vim.split(vim.o.shellcmdflag, "%s+"), { line }))
end

return M
