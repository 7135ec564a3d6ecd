-- Builds overseer task definitions from commands and templates.

local clients = require("overseer_mcp.clients")
local component = require("overseer.component")
local program = require("overseer_mcp.program")
local registry = require("overseer_mcp.registry")
local template = require("overseer.template")
local workspace = require("overseer_mcp.workspace")
local util = require("overseer.util")

local M = {}

-- A long message raises a hit-enter prompt, and an error message stalls the editor for a second.
-- `unique` would dispose of or restart a task of the same name, whoever started it.
-- The others open a window, which takes the user out of the terminal that they are typing in.
local UNWANTED = {
  on_complete_notify = true,
  on_result_notify = true,
  on_output_notify = true,
  unique = true,
  open_output = true,
  on_result_diagnostics_trouble = true,
}
local WITHOUT_WINDOW = {
  on_output_quickfix = { open = false, open_on_match = false, open_on_exit = "never", close = false },
  on_result_diagnostics_quickfix = { open = false, close = false },
}
local MAX_DEPTH = 20

---@class mcp.Listing
---@field dir string
---@field templates overseer.TemplateDefinition[]

---@param definition table
---@param mark string|boolean
---@return table definition
function M.adopt(definition, mark)
  definition[registry.MARK] = mark
  local kept = {}
  for _, item in ipairs(component.resolve(definition.components or { "default" })) do
    local name, params = util.split_config(item)
    if WITHOUT_WINDOW[name] then
      kept[#kept + 1] = vim.tbl_extend("force", params or {}, WITHOUT_WINDOW[name], { name })
    elseif not UNWANTED[name] then
      kept[#kept + 1] = item
    end
  end
  definition.components = kept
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
    return M.adopt(vim.tbl_extend("keep", vim.deepcopy(item), { cwd = vim.fn.getcwd() }), true)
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

---A VS Code task may have a `type` and no command. overseer runs its dependencies, and then leaves it pending for ever.
---@param definition table
---@param name string
local function as_compound(definition, name)
  local cmd = definition.cmd
  if definition.strategy or (type(cmd) == "table" and cmd[1] or type(cmd) == "string" and cmd ~= "") then
    return
  end
  for index, item in ipairs(definition.components) do
    if type(item) == "table" and item[1] == "dependencies" then
      local tasks = item.tasks or item.task_names or {}
      -- A single step is a list of tasks that start together.
      definition.cmd, definition.strategy = nil, { "orchestrator", tasks = item.sequential and tasks or { tasks } }
      table.remove(definition.components, index)
      return
    end
  end
  clients.fail("INVALID_ARGUMENT", ("Template %q has no command and no dependency. Give it one."):format(name))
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
  as_compound(definition, tmpl.name)
  definition.cwd =
    program.directory(workspace.fill_variables(definition.cwd, vim.fn.environ()) or M.home(tmpl, listing.dir))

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
    if type(item) == "table" and (item[1] == "dependencies" or item[1] == "run_after") then
      expand_all(item, false)
    end
  end
  return definition
end

return M
