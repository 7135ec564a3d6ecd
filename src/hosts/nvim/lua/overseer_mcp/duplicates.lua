-- Tells when a command is already running.

local registry = require("overseer_mcp.registry")
---@type table<string, { only?: string[], except?: string[] }>
local script_runners = require("overseer_mcp.script_runners")

local M = {}

---One spelling for `pnpm dev` and `pnpm run dev`. src/hosts/same-command.ts is its twin.
---@param line string
---@return string
local function canonical(line)
  local name, verb, rest = line:match("^(%S+) +(%S+)(.*)$")
  local runner = script_runners[name]
  if not runner then
    return line
  elseif verb == "run" or verb == "run-script" then
    return name .. " run" .. rest
  end
  local is_script = runner.only and vim.list_contains(runner.only, verb)
    or (runner.except and not vim.list_contains(runner.except, verb))
  return is_script and ("%s run %s%s"):format(name, verb, rest) or line
end

---The command as a shell would be given it, so that `:OverseerShell npm run dev` equals {"npm", "run", "dev"}.
---@param task { cmd?: string|string[], args?: string[] }
---@return string?
function M.command_line(task)
  local cmd = task.cmd
  if type(cmd) == "string" and task.args then
    return canonical(require("overseer.shell").escape_cmd({ cmd, unpack(task.args) }))
  elseif type(cmd) ~= "table" then
    return cmd and canonical(vim.trim(cmd))
  end
  local words = vim.iter(vim.list_extend(vim.list_slice(cmd), task.args or {})):map(function(word)
    return tostring(word):match("^[%w_%-%./:=@,+]+$") or vim.inspect(word)
  end)
  return canonical(words:join(" "))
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
    return task:is_running()
      or record.passes_for_done
      or (task:is_pending() and next(record.children) ~= nil and not record:problem())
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

---A live task with the same command, directory and environment.
---@param definition { cmd?: string|string[], args?: string[], cwd: string, env?: table }
---@param template? string|boolean What tells compound tasks apart, which have no command
---@param except? mcp.Record
---@param lingering? integer[] Tasks that count as live, though their command has exited
---@return mcp.Record?
function M.find(definition, template, except, lingering)
  local line = M.command_line(definition)
  local candidates = M.live()
  for _, id in ipairs(lingering or {}) do
    candidates[#candidates + 1] = registry.records[id]
  end
  return vim.iter(candidates):find(function(record)
    local task = record.task
    return record ~= except
      and M.command_line(task) == line
      and (line ~= nil or (template ~= nil and M.template_of(record) == template))
      and vim.deep_equal(record.env or task.env or {}, definition.env or {})
      and M.same_directory(task.cwd, definition.cwd)
  end)
end

return M
