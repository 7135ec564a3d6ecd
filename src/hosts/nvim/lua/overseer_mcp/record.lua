-- What the bridge knows about one overseer task: its journal, its runs and its relatives.

local Journal = require("overseer_mcp.journal")
local clients = require("overseer_mcp.clients")

local MAX_RUNS = 100
-- Half of what a journal holds.
local MAX_LEAD = 8 * 2 ^ 20

---@class mcp.Owner
---@field agent string
---@field channel integer

---@class mcp.Run
---@field number integer
---@field offset integer
---@field line integer
---@field time number
---@field stop? integer The offset at which its output ended
---@field settled? boolean A turn of the event loop has passed since it was canceled
---@field size? { columns: integer, rows: integer } Its terminal's
---@field screen? integer The offset at which it went to the alternate screen, while it is there
---@field carry? string The last bytes of its output
---@field paused? boolean
---@field ready? boolean It has printed the end pattern of its problem matcher
---@field sent? integer Bytes of input that it is not known to have read
---@field ending? { outcome: string, time: number, exitCode?: integer, total?: integer }

---@class mcp.Record
---@field task overseer.Task
---@field journal mcp.Journal
---@field run mcp.Run
---@field runs mcp.Run[]
---@field revision integer
---@field children table<integer, mcp.Record>
---@field parent? mcp.Record
---@field managed? boolean The bridge made this task
---@field starter? mcp.Owner The agent that started it, or the task above it
---@field template? string
---@field check? { name: string, cmd: string[] } The check that it runs
---@field marks? table What clients have said of it
---@field trees mcp.Tree[] The current run's, after any that are still being ended
---@field caller? mcp.Caller
---@field env? table<string, string> What its template and its caller asked for; overseer adds a parent's to `task.env`
---@field twin? mcp.Record The task that already ran this dependency's command
---@field markers? { start?: string, end: string } The JavaScript patterns of its problem matcher
---@field passes_for_done? boolean It runs, and its status says otherwise for the length of one of overseer's steps
---@field failing? boolean The user has had a notice, and it has not been well since
---@field errors? table[] The diagnostics of the latest verdict that a client has read
---@field disposing? boolean
---@field stopping? string The reason of a stop of ours that is under way
---@field restarting? boolean
---@field failure? { code: string, message: string, detail?: string } Why it did not start
---@field reader? { channel: integer, offset: integer } The server that an attached task belongs to
---@field findings? { offset: integer, diagnostics: table[] }
local Record = {}
Record.__index = Record

---@param task overseer.Task
---@return mcp.Record
function Record.new(task)
  local run = { number = 1, offset = 0, line = 0, time = task.time_start and task.time_start * 1000 or clients.now() }
  local fields = { task = task, journal = Journal.new(), run = run, runs = { run }, revision = 0 }
  fields.children, fields.trees = {}, {}
  return setmetatable(fields, Record)
end

---Tells followers, also those of the tasks above, whose summaries depend on this one.
function Record:changed()
  self.revision = self.revision + 1
  clients.wake(self)
  if self.parent then
    self.parent:changed()
  end
end

function Record:begin_run()
  self:close_run()
  self.journal:finish_line(clients.now())
  local journal = self.journal
  self.run = { number = self.run.number + 1, offset = journal.offset, line = journal.line, time = clients.now() }
  self.failure, self.findings, self.stopping, self.restarting, self.twin = nil, nil, nil, nil, nil
  table.insert(self.runs, self.run)
  if #self.runs > MAX_RUNS then
    table.remove(self.runs, 1)
  end
end

---Marks the end of the ended run's output.
function Record:close_run()
  local run = self.run
  if run.ending and not run.stop then
    run.stop = self.journal.offset
    self.journal:finish_line(clients.now())
    run.ending.total = self.journal.line
    self:changed()
  end
end

---@return mcp.Record[] family This record and all under it, parents first
function Record:family()
  local family = { self }
  for _, member in ipairs(family) do
    vim.list_extend(family, vim.tbl_values(member.children))
  end
  return family
end

---@return mcp.Record root The topmost task above this one, or itself
function Record:root()
  return self.parent and self.parent:root() or self
end

---@return mcp.Tree[]
function Record:open_trees()
  return vim.tbl_filter(function(tree)
    return not tree.ended
  end, self.trees)
end

---@return mcp.Tree[]
function Record:family_trees()
  local trees = {}
  for _, member in ipairs(self:family()) do
    vim.list_extend(trees, member:open_trees())
  end
  return trees
end

---@param env? table<string, string>
function Record:add_env(env)
  if env and next(env) then
    self.task.env = vim.tbl_extend("force", self.task.env or {}, env)
    self.env = self.env and vim.tbl_extend("force", self.env, env)
  end
end

---@return integer?
function Record:pid()
  local strategy = self.task.strategy
  if strategy.job_id and strategy.job_id > 0 then
    -- For a job that is ending this throws, or under :silent! returns 0, which to kill() means Neovim's own group.
    local ok, pid = pcall(vim.fn.jobpid, strategy.job_id)
    return ok and pid > 0 and pid or nil
  end
  return self.task:is_running() and strategy.handle and strategy.handle.pid or nil
end

---@return boolean
function Record:has_terminal()
  local job = self.task.strategy.job_id
  return job ~= nil and job > 0 and vim.api.nvim_get_chan_info(job).pty ~= nil
end

---Neovim reads a job as fast as it writes. This holds an attached task back for its reader, as a full pipe would.
function Record:pace()
  local run = self.run
  local ahead = self.reader and self.journal.offset - math.max(self.reader.offset, run.offset) > MAX_LEAD or nil
  local pid = ahead ~= run.paused and self.task:is_running() and self:pid()
  if pid then
    run.paused = ahead
    vim.uv.kill(-pid, ahead and "sigstop" or "sigcont")
  end
end

---@return integer?
function Record:exit_code()
  return self.task.status ~= "CANCELED" and self.task.exit_code or nil
end

---@return string? problem Why it did not start, or which task under it failed
function Record:problem()
  if self.failure then
    local causes =
      { PROGRAM = "Program not found: ", INTERPRETER = "Bad #! line: ", DIRECTORY = "Directory not found: " }
    return (causes[self.failure.code] or "") .. self.failure.message
  end
  local past_dependencies = self.task.status == "SUCCESS" or (self.task.cmd and self.task:is_running())
  for id, child in pairs(past_dependencies and {} or self.children) do
    local cause = child:problem()
      or (child.task.status == "FAILURE" and "exit code " .. (child:exit_code() or "unknown"))
    if cause then
      return ("Dependency %d (%s) failed: %s"):format(id, child.task.name, cause)
    end
  end
end

---@param agent? string
---@return "self"|"user"|"agent"|"departed"
function Record:owner(agent)
  local owner = self.starter
  if not owner then
    return "user"
  end
  return owner.agent == agent and "self" or clients.is_connected(owner) and "agent" or "departed"
end

---@param agent? string
---@return table
function Record:summary(agent)
  local task = self.task
  local children = vim.tbl_keys(self.children)
  table.sort(children)
  return {
    id = task.id,
    name = task.name,
    status = task.status,
    exitCode = self:exit_code(),
    cmd = type(task.cmd) == "table" and vim.tbl_map(tostring, task.cmd) or task.cmd,
    cwd = task.cwd,
    check = self.check,
    marks = self.marks,
    timeStart = task.time_start,
    timeEnd = task.time_end,
    owner = self:owner(agent),
    parentId = task.parent_id,
    children = children,
    duplicateOf = self.twin and self.twin.task.id,
    active = vim.iter(self:family()):any(function(member)
      return not member.task:is_complete()
    end),
    pid = self:pid(),
    terminal = self:has_terminal(),
    size = self.run.size,
    screenOffset = self.run.screen,
    markers = self.markers,
    restartsOnSave = task:get_component("restart_on_save") ~= nil or nil,
    error = self:problem(),
    run = self.run.number,
    runStart = self.run.line,
    dropped = select(2, self.journal:start()),
    ["end"] = { offset = self.journal.offset, line = self.journal.line },
  }
end

---A follower's next update, or nil if it has seen everything.
---@param cursor { run: integer, from: mcp.Bound, revision: integer }
---@param agent? string
---@return table?
function Record:update(cursor, agent)
  local run = self.runs[math.max(1, cursor.run - self.runs[1].number + 1)] or self.run
  local from = (cursor.from.offset or math.huge) < run.offset and { offset = run.offset } or cursor.from
  local page = self.journal:read(from, { offset = run.stop }, true)
  if page.bytes == "" and cursor.revision == self.revision then
    return nil
  end
  return vim.tbl_extend("error", page, {
    task = self:summary(agent),
    revision = self.revision,
    run = run.number,
    runTime = run.time,
    ending = not page.more and run.ending or nil,
  })
end

return Record
