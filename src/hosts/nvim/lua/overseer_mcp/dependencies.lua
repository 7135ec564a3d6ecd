-- The order of the tasks under a task of ours. overseer waits for each dependency to succeed, which a server never
-- does, and starts one that is running already a second time.

local clients = require("overseer_mcp.clients")
local duplicates = require("overseer_mcp.duplicates")
local launch = require("overseer_mcp.launch")
local matcher = require("overseer_mcp.matcher")
local registry = require("overseer_mcp.registry")
local task_list = require("overseer.task_list")
local util = require("overseer.util")

local M = {}

---A background task that has printed its end pattern, or a compound task of such tasks and finished ones.
---@param record mcp.Record
---@return boolean
local function is_ready(record)
  if not (record.task:is_running() or record.passes_for_done) then
    return false
  elseif record.task.cmd then
    return matcher.is_background(record.task) and matcher.has_ended_a_cycle(record)
  end
  return next(record.children) ~= nil
    and vim.iter(vim.tbl_values(record.children)):all(function(child)
      return child.task.status == "SUCCESS" or is_ready(child)
    end)
end

---Runs one of overseer's steps, during which the ready tasks under `record` pass for ones that have succeeded.
---@param record mcp.Record
---@param step function
---@return any
local function counting_ready_as_done(record, step, ...)
  local ready = vim.tbl_filter(function(child)
    return is_ready(child) and not child.passes_for_done
  end, vim.tbl_values(record.children))
  for _, child in ipairs(ready) do
    child.task.status, child.passes_for_done = "SUCCESS", true
  end
  local ok, result = pcall(step, ...)
  for _, child in ipairs(ready) do
    child.task.status, child.passes_for_done = "RUNNING", nil
    task_list.touch(child.task)
  end
  if not ok then
    error(result, 0)
  end
  return result
end

---A dependency whose command another task runs takes over that task's outcome.
---@param record mcp.Record
local function follow_twin(record)
  local twin = record.twin
  if twin and record.task:is_pending() and (twin.task:is_complete() or is_ready(twin)) then
    local succeeded = twin.task:is_running() or twin.task.status == "SUCCESS"
    launch.conclude(record.task, succeeded and "SUCCESS" or twin.task.status == "FAILURE" and "FAILURE" or "CANCELED")
  end
end

---Starts whatever is no longer waiting, after a task has become ready or has ended.
function M.advance()
  for _, record in pairs(registry.records) do
    local task = record.task
    follow_twin(record)
    if record.managed and vim.iter(vim.tbl_values(record.children)):any(is_ready) then
      if task.strategy.start_next then
        task.strategy:start_next()
      elseif task:is_pending() then
        task:start()
      end
    end
  end
end

---@param record mcp.Record
local function wrap_component(record)
  local component = record.task:get_component("dependencies")
  if not component then
    return
  end
  local on_pre_start = component.on_pre_start
  component.on_pre_start = function(...)
    return counting_ready_as_done(record, on_pre_start, ...)
  end
  -- overseer's own throws at one that still runs.
  component.on_reset = function()
    for _, child in pairs(record.children) do
      if not child.task:is_running() then
        child.task:reset()
      end
    end
  end
end

---@param record mcp.Record
local function wrap_orchestrator(record)
  local strategy = record.task.strategy
  local start_next = strategy.start_next
  if not start_next then
    return
  end
  strategy.start_next = function(_)
    local waiting = vim.iter(vim.tbl_values(record.children)):any(function(child)
      return child.task:is_pending()
    end)
    -- With nothing left to start, the compound task runs for as long as its servers do.
    if waiting then
      counting_ready_as_done(record, start_next, strategy)
      return strategy:render_buf()
    end
    start_next(strategy)
  end
end

---The task whose `run_after` component is starting others.
---@type mcp.Record?
local predecessor

---@param record mcp.Record
local function wrap_run_after(record)
  local component = record.task:get_component("run_after")
  if not component then
    return
  end
  local on_complete = component.on_complete
  component.on_complete = function(...)
    predecessor = record
    local ok, problem = pcall(on_complete, ...)
    predecessor = nil
    assert(ok, problem)
  end
end

---A task that runs after another is not under it, but has the same caller and owner.
---@param record mcp.Record
local function succeed(record)
  if predecessor then
    record.caller = predecessor:root().caller
    record.starter = predecessor.starter
    record:add_env(record.caller and record.caller.env)
  end
end

---@param record mcp.Record
---@param link fun(record: mcp.Record) Finds its parent
function M.manage(record, link)
  wrap_component(record)
  wrap_orchestrator(record)
  wrap_run_after(record)
  local start = record.task.start
  ---@param task overseer.Task
  record.task.start = function(task)
    link(record)
    local root = record:root()
    if record == root then
      succeed(record)
    elseif task:is_pending() then
      record:add_env(root.caller and root.caller.env)
      local begun = next(record.children) ~= nil
      record.twin = record.twin
        or not begun and duplicates.find({ cmd = task.cmd, cwd = task.cwd, env = record.env }, record.template, record)
        or nil
      if record.twin then
        record:changed()
        vim.schedule(M.advance)
        return false
      end
    end
    return start(task)
  end
end

---@param definition table
---@return table[][] steps The definitions under it, in groups that start together
local function steps_of(definition)
  local strategy = type(definition.strategy) == "table" and definition.strategy or {}
  local steps = vim.tbl_map(function(item)
    return vim.islist(item) and item or { item }
  end, strategy[1] == "orchestrator" and strategy.tasks or {})
  for _, item in ipairs(definition.components) do
    local name, params = util.split_config(item)
    steps[#steps + 1] = name == "dependencies" and params.tasks or nil
  end
  return steps
end

---Refuses a task that would wait for ever on a background task that gives no sign of being ready.
---@param definition table
---@param waiter? string The name of a task that waits for this one
function M.check(definition, waiter)
  if waiter and matcher.is_background(definition) and not matcher.background(definition) then
    local message = "%q would never start: it waits for the background task %q, which has no problemMatcher with a"
      .. " background.endsPattern to say when it is ready. Add one, or run the two commands as tasks of their own."
    clients.fail("INVALID_ARGUMENT", message:format(waiter, definition.name))
  end
  local steps = steps_of(definition)
  for index, step in ipairs(steps) do
    local waits = definition.cmd ~= nil or index < #steps
    for _, child in ipairs(step) do
      M.check(child, waits and (definition.name or "The task") or waiter)
    end
  end
end

return M
