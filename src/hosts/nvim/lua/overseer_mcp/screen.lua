-- The task's buffer: output from before the bridge was loaded, and what keeps that buffer from harming the editor.

local M = {}

local SEED_LINES = 1000
local KEPT_LINES = 5000
local KEPT_BYTES = 2 ^ 20
local EXIT_NOTE = "^%[Process exited %d+%]$"

---@param task overseer.Task
---@return string[] lines As elements: the last one is unfinished
local function buffer_lines(task)
  local bufnr = task:get_bufnr()
  if not bufnr then
    return { "" }
  end
  local terminal = vim.bo[bufnr].buftype == "terminal"
  if terminal then
    -- Lowering 'scrollback' makes the terminal write what it has pending into the buffer.
    local scrollback = vim.bo[bufnr].scrollback
    vim.bo[bufnr].scrollback = scrollback - 1
    vim.bo[bufnr].scrollback = scrollback
  end
  local lines, wrapped, columns = {}, {}, vim.o.columns
  for _, row in ipairs(vim.api.nvim_buf_get_lines(bufnr, 0, -1, false)) do
    wrapped[#wrapped + 1] = row
    -- overseer makes the terminal as wide as the editor, so a full row goes on in the next.
    if not (terminal and #row >= columns and vim.api.nvim_strwidth(row) == columns) then
      lines[#lines + 1], wrapped = table.concat(wrapped), {}
    end
  end
  while #lines > 0 and (lines[#lines] == "" or (task:is_complete() and lines[#lines]:match(EXIT_NOTE))) do
    lines[#lines] = nil
  end
  -- A buffer does not tell whether its last line is finished. One that ends in a space is taken for a prompt.
  if not (lines[#lines] or ""):match(" $") then
    lines[#lines + 1] = ""
  end
  return lines
end

---Hands over what the task printed before it was recorded.
---@param task overseer.Task
---@param append fun(elements: string[])
function M.seed(task, append)
  local strategy = task.strategy
  if strategy.name == "orchestrator" then
    return
  end
  if strategy.pending_output and #strategy.pending_output > 0 then
    for index, elements in ipairs(strategy.pending_output) do
      if index < #strategy.pending_output or not (task:is_complete() and (elements[2] or ""):match(EXIT_NOTE)) then
        append(elements)
      end
    end
    return
  end
  local lines = buffer_lines(task)
  for first = 1, #lines, SEED_LINES do
    local elements = vim.list_slice(lines, first, first + SEED_LINES - 1)
    if first + SEED_LINES <= #lines then
      elements[#elements + 1] = ""
    end
    append(elements)
  end
end

---Neovim 0.11 crashes when a hidden terminal with undo enabled overflows its scrollback: saving the undo entry
---writes through the current buffer's undo header, which may be null. Its own TermOpen handler turns undo off, but
---overseer opens terminals under eventignore=all.
---@param task overseer.Task
function M.prevent_crash(task)
  local bufnr = task:get_bufnr()
  if bufnr and vim.tbl_get(task.strategy, "opts", "use_terminal") then
    vim.bo[bufnr].undolevels = -1
  end
end

---overseer writes to a running task's buffer without checking that it is there. Once the user has wiped it, that
---throws before the output or the exit is passed on, and the task would run for ever.
---@param task overseer.Task
function M.replace_buffer(task)
  local strategy = task.strategy
  if
    not (task:is_running() and strategy.job_id and strategy._init_buffer)
    or strategy.opts.wrap_opts and strategy.opts.wrap_opts.term
  then
    return
  elseif not strategy.opts.use_terminal then
    return strategy:_init_buffer()
  end
  -- Until there is a new terminal, overseer queues the output. It takes a window, which cannot open during a wipe.
  strategy.term_id = nil
  vim.schedule(function()
    if task:is_running() and not task:get_bufnr() then
      strategy:_init_buffer()
      M.prevent_crash(task)
    end
  end)
end

---A job delivers a NUL as "\n", on which overseer throws as it writes to a buffer that is no terminal.
---@param task overseer.Task
function M.tolerate_nul(task)
  local options = task.strategy.opts
  if not options or options.use_terminal or options.wrap_opts then
    return
  end
  ---@param elements string[]
  local function restore(_, elements)
    for index, element in ipairs(elements) do
      elements[index] = element:gsub("\n", "\0")
    end
  end
  options.wrap_opts = { on_stdout = restore, on_stderr = restore }
end

---Until a terminal can be made, overseer queues all output, and then replays it with the editor frozen. This returns
---an output listener that keeps only the end of that queue. The journal has the rest.
---@param task overseer.Task
---@return fun(lines: integer, bytes: integer)
function M.limit_queue(task)
  local queue, lines, bytes = nil, 0, 0
  return function(new_lines, new_bytes)
    local current = task.strategy.pending_output
    if current ~= queue then
      queue, lines, bytes = current, 0, 0
    end
    lines, bytes = lines + new_lines + 1, bytes + new_bytes
    if not queue or #queue == 0 or (lines < 2 * KEPT_LINES and bytes < 2 * KEPT_BYTES) then
      return
    end
    local first = #queue + 1
    lines, bytes = 0, 0
    while first > 1 and lines < KEPT_LINES and bytes < KEPT_BYTES do
      first = first - 1
      lines, bytes = lines + #queue[first], bytes + #table.concat(queue[first])
    end
    local note = { ("[earlier output: overseer-mcp tail %d --since 0]"):format(task.id), "" }
    queue = vim.list_extend({ note }, queue, first)
    task.strategy.pending_output = queue
  end
end

return M
