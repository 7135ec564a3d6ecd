-- Builds overseer task definitions from commands and templates, and tells when one is already running.

local clients = require("overseer_mcp.clients")
local component = require("overseer.component")
local launch = require("overseer_mcp.launch")
local registry = require("overseer_mcp.registry")
local template = require("overseer.template")
local util = require("overseer.util")

local M = {}

-- A long message raises a hit-enter prompt, and an error message stalls the editor for a second.
-- `unique` would dispose of or restart a task of the same name, whoever started it.
local UNWANTED = { on_complete_notify = true, on_result_notify = true, on_output_notify = true, unique = true }
local MAX_DEPTH = 20

---@class mcp.Listing
---@field dir string
---@field templates overseer.TemplateDefinition[]

---@param definition table
---@param mark string|boolean
---@return table definition
function M.adopt(definition, mark)
  definition[registry.MARK] = mark
  definition.components = vim.tbl_filter(function(item)
    return not UNWANTED[util.split_config(item)]
  end, component.resolve(definition.components or { "default" }))
  return definition
end

---@param listing mcp.Listing
---@param name string
---@return overseer.TemplateDefinition?
function M.find(listing, name)
  local templates = listing.templates
  return vim.iter(templates):find(function(candidate)
    return candidate.name == name
  end) or vim.iter(templates):find(function(candidate)
    return vim.list_contains(candidate.aliases or {}, name)
  end)
end

---Where a template runs when it names no directory. For VS Code that is the workspace.
---@param tmpl overseer.TemplateDefinition
---@param dir string
---@return string
function M.home(tmpl, dir)
  local file = tmpl.module == "vscode" and require("overseer.vscode.vs_util").get_tasks_file(vim.fn.getcwd(), dir)
  return file and vim.fs.dirname(vim.fs.dirname(file)) or dir
end

---overseer looks up dependencies from the current buffer, and opens a form for their params. Built here from the same
---listing, they do neither, and a missing one is an error before anything starts.
---@param listing mcp.Listing
---@param item any A template's name, a name with params, a definition, or a list of those
---@param depth integer
---@param grouped boolean Whether a list is a group, as in an orchestrator
---@return table
local function expand(listing, item, depth, grouped)
  if type(item) == "table" and item[1] == nil then
    return M.adopt(vim.deepcopy(item), true)
  elseif grouped and vim.islist(item) then
    return vim.tbl_map(function(member)
      return expand(listing, member, depth, false)
    end, item)
  end
  local name, params = util.split_config(item)
  local tmpl = M.find(listing, name)
  if not tmpl then
    return clients.fail("INVALID_ARGUMENT", ("The dependency %q is not a template in %s."):format(name, listing.dir))
  end
  params = params or {}
  local definition = M.build(listing, tmpl, params, depth + 1)
  if type(params.cwd) == "string" then
    definition.cwd = params.cwd
  end
  if type(params.env) == "table" then
    definition.env = vim.tbl_extend("force", definition.env or {}, params.env)
  end
  return definition
end

---@param listing mcp.Listing
---@param tmpl overseer.TemplateDefinition
---@param params table
---@param depth? integer
---@return table definition
function M.build(listing, tmpl, params, depth)
  depth = depth or 0
  if depth > MAX_DEPTH then
    clients.fail("INVALID_ARGUMENT", ("Template %q depends on itself. Break the cycle."):format(tmpl.name))
  end
  local definition, problem
  local options = { params = params, search = { dir = listing.dir }, disallow_prompt = true }
  local ok, thrown = pcall(template.build_task_args, tmpl, options, function(err, built)
    problem, definition = err, built
  end)
  if not (ok and definition) then
    local cause = tostring(problem or thrown)
    return clients.fail("INVALID_ARGUMENT", ("Template %q could not be built: %s"):format(tmpl.name, cause))
  end
  definition = M.adopt(vim.deepcopy(definition), tmpl.name)
  definition.cwd = launch.directory(definition.cwd or M.home(tmpl, listing.dir))

  ---@param holder table
  ---@param grouped boolean
  local function expand_all(holder, grouped)
    holder.tasks = vim.tbl_map(function(item)
      return expand(listing, item, depth, grouped)
    end, holder.tasks or holder.task_names or {})
  end
  if type(definition.strategy) == "table" and definition.strategy[1] == "orchestrator" then
    expand_all(definition.strategy, true)
  end
  for _, item in ipairs(definition.components) do
    if type(item) == "table" and item[1] == "dependencies" then
      expand_all(item, false)
    end
  end
  return definition
end

---The command as a shell would be given it, so that `:OverseerShell npm run dev` equals {"npm", "run", "dev"}.
---@param task { cmd?: string|string[], args?: string[] }
---@return string?
function M.command_line(task)
  local cmd = task.cmd
  if type(cmd) == "string" and task.args then
    return require("overseer.shell").escape_cmd({ cmd, unpack(task.args) })
  elseif type(cmd) ~= "table" then
    return cmd and vim.trim(cmd)
  end
  return vim
    .iter(vim.list_extend(vim.list_slice(cmd), task.args or {}))
    :map(function(word)
      return tostring(word):match("^[%w_%-%./:=@,+]+$") or vim.inspect(word)
    end)
    :join(" ")
end

---@param a string
---@param b string
---@return boolean
function M.same_directory(a, b)
  return a == b or (vim.uv.fs_realpath(a) or a) == (vim.uv.fs_realpath(b) or b)
end

---@return mcp.Record[] records Those that run or wait for a dependency that runs, oldest first
function M.live()
  local live = vim.tbl_filter(function(record)
    local task = record.task
    return task:is_running() or (task:is_pending() and next(record.children) ~= nil and not record:problem())
  end, vim.tbl_values(registry.records))
  table.sort(live, function(a, b)
    return a.task.id < b.task.id
  end)
  return live
end

---@param record mcp.Record
---@return string?
function M.template_of(record)
  return record.template or (record.task.from_template or {}).name
end

---@param definition table
---@return mcp.Record?
function M.find_duplicate(definition)
  local line = M.command_line(definition)
  return vim.iter(M.live()):find(function(record)
    local task = record.task
    return M.command_line(task) == line
      and (line ~= nil or M.template_of(record) == definition[registry.MARK])
      and vim.deep_equal(task.env or {}, definition.env or {})
      and M.same_directory(task.cwd, definition.cwd)
  end)
end

return M
