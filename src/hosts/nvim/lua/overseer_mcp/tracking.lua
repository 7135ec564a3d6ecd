-- Keeps a record of every overseer task, and feeds it the task's events.

local Journal = require("overseer_mcp.journal")
local Record = require("overseer_mcp.record")
local Task = require("overseer.task")
local clients = require("overseer_mcp.clients")
local dependencies = require("overseer_mcp.dependencies")
local drain = require("overseer_mcp.drain")
local matcher = require("overseer_mcp.matcher")
local registry = require("overseer_mcp.registry")
local user = require("overseer_mcp.user")
local workspace = require("overseer_mcp.workspace")
local launch = require("overseer_mcp.launch")
local screen = require("overseer_mcp.screen")
local task_list = require("overseer.task_list")
local terminal = require("overseer_mcp.terminal")
local tree = require("overseer_mcp.tree")

local TOTAL_BYTES = 128 * 2 ^ 20

local unchecked = 0

---Holds all journals to their total limit, at the cost of the largest.
---@param bytes integer
local function grew(bytes)
  unchecked = unchecked + bytes + 100
  while unchecked >= 2 ^ 20 do
    local total, largest = 0, nil
    for _, record in pairs(registry.records) do
      total = total + record.journal:weight()
      largest = largest and largest:weight() >= record.journal:weight() and largest or record.journal
    end
    if not largest or total <= TOTAL_BYTES then
      unchecked = 0
      return
    end
    local target = largest:weight() * 0.9
    while largest:weight() > target do
      largest:drop_oldest()
    end
  end
end

---A dependency gets its parent only after it is made, and `parent_id` names the topmost one.
---@param record mcp.Record
local function link(record)
  local task = record.task
  local dependent = task:get_component("dependencies.on_success_complete_dependency")
  local parent = registry.records[dependent and dependent.params.task_id or task.parent_id]
  if parent and not record.parent then
    record.parent, parent.children[task.id] = parent, record
    record.starter = record.starter or parent.starter
  end
end

---overseer would leave a task pending for good once its dependency has failed or been stopped.
---@param record mcp.Record
---@param status string
local function conclude_parent(record, status)
  local parent = record.parent
  if parent and parent.managed and parent.task:is_pending() then
    launch.conclude(parent.task, status)
  end
end

---@param record mcp.Record
local function on_canceled(record)
  local run = record.run
  run.ending = { outcome = record.stopping or "stopped", time = clients.now() }
  if not record.stopping then
    record:close_run()
    launch.sweep(record)
    -- The user's own task is theirs to end, but a later stop or restart of ours waits for what is left of it.
    vim.iter(record.managed and {} or record.trees):each(tree.leader_gone)
  end
  -- A restart from the panel passes through CANCELED, and goes on in the same turn.
  vim.schedule(function()
    run.settled = true
    if run.ending.outcome ~= "restarted" and record.run == run then
      conclude_parent(record, "CANCELED")
    end
  end)
end

---@param record mcp.Record
local function on_ended(record)
  if record.task.status == "CANCELED" then
    return on_canceled(record)
  end
  record.run.ending = { outcome = "exited", exitCode = record:exit_code(), time = clients.now() }
  record:close_run()
  -- overseer's notice of the exit comes next, and may hold the editor at a prompt.
  clients.flush(record)
  record.trees = record.managed and record.trees or {}
  vim.iter(record.trees):each(tree.leader_gone)
  if record.task.status == "FAILURE" then
    -- A compound task fails by one of those under it, which has had its own notice.
    if record:exit_code() then
      user.notice(record, ("exited with code %d"):format(record:exit_code()))
    end
    conclude_parent(record, "FAILURE")
  else
    record.failing = nil
  end
end

---@param record mcp.Record
local function on_running(record)
  local task = record.task
  if not record.managed then
    record.trees = record:pid() and { { leader = record:pid(), live = true } } or {}
  end
  -- overseer gives a job this size, and never changes it.
  record.run.size = record:has_terminal() and { columns = vim.o.columns - 4, rows = vim.o.lines - 4 } or nil
  if task.strategy.bufnr and not task:get_bufnr() then
    screen.replace_buffer(task)
  end
  screen.prevent_crash(task)
end

---@param record mcp.Record
local function on_status(record)
  local task, run = record.task, record.run
  if task:is_disposed() then
    registry.records[task.id] = nil
    if record.parent then
      record.parent.children[task.id] = nil
    end
    launch.sweep(record)
    -- Neovim holds on to a finished job's callbacks, and through them to the task and this record.
    record.journal, record.caller = Journal.new(), nil
    -- overseer holds on to the strategy for as long as the user stays in a terminal.
    task.strategy.pending_output, task.strategy.start = {}, nil
    registry.changed()
  elseif task:is_complete() then
    if not run.ending then
      on_ended(record)
    end
  elseif run.ending then
    if run.ending.outcome == "stopped" and not run.settled then
      run.ending.outcome = "restarted"
    end
    record:begin_run()
  end
  if task:is_running() then
    record.run.time = clients.now()
    on_running(record)
  elseif task:is_complete() then
    vim.schedule(dependencies.advance)
  end
  record:changed()
end

---@param task overseer.Task
---@param definition table
local function track(task, definition)
  -- Jobs of other plugins, which overseer wraps and hides.
  if task.source then
    return
  end
  local record = Record.new(task)
  registry.records[task.id] = record
  local mark = definition[registry.MARK]
  record.managed, record.template = mark ~= nil, type(mark) == "string" and mark or nil
  local limit_queue = record.managed and screen.limit_queue(task)
  if record.managed then
    record.env = definition.env or {}
    screen.tolerate_nul(task)
    drain.manage(task)
    launch.manage(record)
    dependencies.manage(record, link)
  end
  if task:is_running() then
    on_running(record)
  end
  if not task:is_pending() then
    screen.prevent_crash(task)
    screen.seed(task, function(elements)
      local bytes = record.journal:append(elements, record.run.time)
      grew(#bytes)
      terminal.scan(record, {}, bytes)
    end)
    if task:is_complete() then
      on_ended(record)
      record.run.ending.time = (task.time_end or 0) * 1000
    end
  end

  -- A subscriber that returns a true value is removed, so these return nothing.
  task:subscribe("on_output", function(_, elements)
    local bytes = record.journal:append(elements, clients.now())
    grew(#bytes)
    terminal.scan(record, elements, bytes)
    if limit_queue then
      limit_queue(#elements - 1, #bytes)
    end
    record:pace()
    clients.wake(record)
  end)
  task:subscribe("on_status", function()
    on_status(record)
  end)
  task:subscribe("on_pre_start", function()
    link(record)
  end)
  local function on_result()
    local diagnostics = task.result and task.result.diagnostics
    record.findings = type(diagnostics) == "table" and { offset = record.journal.offset, diagnostics = diagnostics }
      or nil
  end
  task:subscribe("on_result", on_result)
  on_result()
  pcall(matcher.watch, record, dependencies.advance)
  link(record)
  registry.changed()
end

---overseer keeps its counter private.
---@param new function
---@return integer?
local function next_id(new)
  for index = 1, 30 do
    local name, value = debug.getupvalue(new, index)
    if name == "next_id" then
      return value
    end
  end
end

-- list_tasks leaves out grandchildren, whose ids follow their parents'.
local highest = vim.iter(task_list.list_tasks({ include_ephemeral = true, wrapped = true })):fold(0, function(id, task)
  return math.max(id, task.id)
end)
registry.last_id = (next_id(Task.new) or highest + 1) - 1
for id = 1, highest + 100 do
  local task = task_list.get(id)
  if task then
    track(task, {})
  end
end

-- overseer's only event for a new task does not say which one it is, and also fires for every chunk of output.
local new_task = Task.new
---@param definition table
---@return overseer.Task
Task.new = function(definition)
  definition = definition or {}
  -- A problem matcher takes note of the directory as it is made.
  local task = workspace.within(definition[registry.MARK] and definition.cwd, function()
    return new_task(definition)
  end)
  registry.last_id = task.id
  -- A fault of ours must not keep the user from starting a task.
  pcall(track, task, definition)
  return task
end

vim.api.nvim_create_autocmd("BufWipeout", {
  desc = "overseer-mcp: keep a running task alive without its buffer",
  callback = function(event)
    for _, record in pairs(registry.records) do
      if record.task.strategy.bufnr == event.buf then
        screen.replace_buffer(record.task)
      end
    end
  end,
})

return {}
