-- Lists overseer's templates, and holds the one that a client is about to run.

local clients = require("overseer_mcp.clients")
local definitions = require("overseer_mcp.definitions")
local duplicates = require("overseer_mcp.duplicates")
local program = require("overseer_mcp.program")
local template = require("overseer.template")
local workspace = require("overseer_mcp.workspace")

local M = {}

local HOLD_MS = 30000
-- Providers whose builders only compute. A user's own builder may prompt or write, so listing never calls one.
local PURE = "cargo cargo-make composer deno just mage make mise mix npm rake task tox vscode"

---@type table<integer, { listing: mcp.Listing, tmpl: overseer.TemplateDefinition }>
local held = {}
local last_handle = 0
local timed_out = false

---@param value any
---@return any value Or nil, if it cannot be sent
local function plain(value)
  if pcall(vim.json.encode, value) then
    return value
  end
end

---@param tmpl overseer.TemplateDefinition
---@return table<string, overseer.Param>
local function params_of(tmpl)
  if type(tmpl.params) ~= "function" then
    return tmpl.params or {}
  end
  local ok, params = pcall(tmpl.params)
  return ok and params or {}
end

---@param tmpl overseer.TemplateDefinition
---@return table[]
local function describe_params(tmpl)
  local described = {}
  for name, param in vim.spairs(params_of(tmpl)) do
    local choices, labels = param.choices, nil
    if choices and param.type == "namedEnum" then
      choices, labels = {}, {}
      for label, value in vim.spairs(param.choices) do
        choices[#choices + 1], labels[#labels + 1] = value, tostring(label)
      end
    end
    described[#described + 1] = {
      name = name,
      type = param.type or "string",
      required = not param.optional and param.default == nil,
      default = plain(param.default),
      choices = plain(choices),
      labels = labels,
    }
  end
  return described
end

---@param a string
---@param b string
---@return boolean
local function nested(a, b)
  local one_holds_other = vim.startswith(a .. "/", b .. "/") or vim.startswith(b .. "/", a .. "/")
  return one_holds_other and vim.fs.root(a, ".git") == vim.fs.root(b, ".git")
end

---A task counts if it came from the template in the same project, or runs its command, with any params.
---@param tmpl overseer.TemplateDefinition
---@param dir string
---@param live { record: mcp.Record, line?: string }[]
---@return integer?
local function running_task(tmpl, dir, live)
  local ok, built = false, {}
  if #live > 0 and (" " .. PURE .. " "):find(" " .. (tmpl.module or "") .. " ", 1, true) then
    ok, built = pcall(tmpl.builder, {})
  end
  local line, cwd = ok and duplicates.command_line(built), ok and built.cwd
  local open_ended = line and next(params_of(tmpl)) ~= nil
  for _, candidate in ipairs(live) do
    local task = candidate.record.task
    local named = duplicates.template_of(candidate.record) == tmpl.name
      or (tmpl.module == "vscode" and task.name == tmpl.name)
    local same = line and (candidate.line == line or (open_ended and vim.startswith(candidate.line or "", line .. " ")))
    if (named or same) and cwd and duplicates.same_directory(task.cwd, cwd) then
      return task.id
    elseif same and not cwd and duplicates.same_directory(task.cwd, definitions.home(tmpl, dir)) then
      return task.id
    elseif named and (not cwd or (open_ended and tmpl.module == "vscode")) then
      local searched = task.from_template and task.from_template.search.dir
      if nested(task.cwd, dir) or nested(searched or task.cwd, dir) then
        return task.id
      end
    end
  end
end

---overseer leaves a provider that timed out off its report, and keeps its list of providers private.
---@return { name: string }[]
local function all_providers()
  for index = 1, 30 do
    local name, value = debug.getupvalue(template.list, index)
    if name == "get_providers" then
      return value()
    end
  end
  return {}
end

---@param report overseer.Report
---@return table[]
local function describe_providers(report)
  local described = {}
  for name, entry in vim.spairs(report.providers) do
    described[#described + 1] = {
      name = name,
      available = entry.available_tasks,
      total = entry.total_tasks,
      message = entry.message,
      timedOut = false,
    }
  end
  timed_out = false
  for _, provider in ipairs(all_providers()) do
    if not report.providers[provider.name] then
      described[#described + 1] = { name = provider.name, available = 0, total = 0, timedOut = true }
      timed_out = true
    end
  end
  return described
end

---@param listing mcp.Listing
---@param tmpl overseer.TemplateDefinition
---@return integer handle
local function hold(listing, tmpl)
  last_handle = last_handle + 1
  local handle = last_handle
  held[handle] = { listing = listing, tmpl = tmpl }
  vim.defer_fn(function()
    held[handle] = nil
  end, HOLD_MS)
  return handle
end

---@param listing mcp.Listing
---@param wanted? string
---@return table[]
local function describe(listing, wanted)
  local chosen = wanted and definitions.find(listing, wanted)
  -- A VS Code builder keeps the params of its first call, so one that is to be run is not tried first.
  local live = vim.tbl_map(function(record)
    return { record = record, line = duplicates.command_line(record.task) }
  end, wanted and {} or duplicates.live())
  return vim.tbl_map(function(tmpl)
    return {
      name = tmpl.name,
      provider = tmpl.module or "registered",
      desc = tmpl.desc,
      params = describe_params(tmpl),
      runningTaskId = running_task(tmpl, listing.dir, live),
      handle = tmpl == chosen and hold(listing, tmpl) or nil,
    }
  end, listing.templates)
end

---@param request mcp.Request
function M.list(request)
  local dir = program.directory(request.args.cwd)
  ---@param templates overseer.TemplateDefinition[]
  ---@param report overseer.Report
  local function answer(templates, report)
    local described = workspace.within(dir, function()
      return describe({ dir = dir, templates = templates }, request.args.wanted)
    end)
    clients.reply(request, "done", { dir = dir, templates = described, providers = describe_providers(report) })
  end
  workspace.within(dir, function()
    -- overseer clears its cache only when a buffer is written, and agents write files directly. But the cache is how
    -- the late answer of a provider that timed out gets used.
    if not timed_out then
      pcall(template.clear_cache, { dir = dir })
    end
    template.list({ dir = dir }, function(templates, report)
      -- A provider may answer from a fast event, where most of the API is closed.
      vim.schedule(function()
        clients.attempt(request, answer, templates, report)
      end)
    end)
  end)
end

---@param handle integer
---@param params table
---@param inherited? table<string, string>
---@return table definition
function M.build(handle, params, inherited)
  local entry = held[handle] or clients.fail("TIMEOUT", "The template was looked up too long ago. Try again.")
  held[handle] = nil
  local tmpl, dir = entry.tmpl, entry.listing.dir
  for name, param in pairs(params_of(tmpl)) do
    if param.validate and params[name] ~= nil and not param.validate(params[name]) then
      clients.fail("INVALID_ARGUMENT", ("Template %q does not accept that value for %q."):format(tmpl.name, name))
    end
  end
  local definition = workspace.within(dir, function()
    return workspace.deferring_variables(inherited, function()
      return definitions.build(entry.listing, tmpl, params)
    end)
  end)
  definition.from_template = { name = tmpl.name, params = params, search = { dir = dir } }
  return definition
end

return M
