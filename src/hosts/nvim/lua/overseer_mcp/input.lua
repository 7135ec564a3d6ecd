-- Sends input to a task.

local clients = require("overseer_mcp.clients")
local registry = require("overseer_mcp.registry")

local M = {}

-- The line discipline drops the rest in silence.
local TERMINAL_LINE = vim.fn.has("linux") == 1 and 4095 or 1023
-- Neovim queues without limit what a job has not read, and does not say how much that is.
local MAX_UNREAD = 2 ^ 20
local MAX_PIPED = 8 * 2 ^ 20
local PROBE_MS = 20

---Looks at the task's side of its terminal, and takes nothing from it.
---@param pty string
---@param done fun(unread: boolean)
local function has_unread_input(pty, done)
  local flags = vim.uv.constants
  local fd = assert(vim.uv.fs_open(pty, flags.O_RDONLY + flags.O_NOCTTY + flags.O_NONBLOCK, 0))
  local poll, unread = assert(vim.uv.new_poll(fd)), false
  poll:start("r", function()
    unread = true
    poll:stop()
  end)
  vim.defer_fn(function()
    poll:close()
    vim.uv.fs_close(fd)
    done(unread)
  end, PROBE_MS)
end

---A pipe has no line discipline, so Ctrl-C and Ctrl-D get their meaning here.
---@param record mcp.Record
---@param job integer
---@param text string
---@param enter boolean
local function write(record, job, text, enter)
  local terminal, pid = record:has_terminal(), record:pid()
  if text == "\3" and not terminal and pid then
    vim.uv.kill(-pid, "sigint")
  elseif text == "\4" and not terminal then
    vim.fn.chanclose(job, "stdin")
  else
    local ok, problem = pcall(vim.api.nvim_chan_send, job, text .. (enter and (terminal and "\r" or "\n") or ""))
    if not ok then
      clients.fail("INVALID_ARGUMENT", ("The task takes no input: %s"):format(problem))
    end
    record.run.sent = (record.run.sent or 0) + #text + 1
  end
end

---@param request mcp.Request
function M.send(request)
  local args = request.args
  local record = registry.get(args.id)
  local job, run = record.task.strategy.job_id, record.run
  if not job then
    clients.fail("INVALID_ARGUMENT", "This task has no process of its own. Send to one of the tasks under it.")
  end
  local pty = vim.api.nvim_get_chan_info(job).pty
  for line in args.text:gmatch("[^\r\n]+") do
    if pty and #line > TERMINAL_LINE then
      local message = "A terminal takes at most %d bytes on a line, not %d. Send shorter lines, or use a file."
      clients.fail("INVALID_ARGUMENT", message:format(TERMINAL_LINE, #line))
    end
  end
  local function send()
    write(record, job, args.text, args.enter)
    clients.reply(request, "done", record:summary(request.agent))
  end
  local is_signal = not pty and (args.text == "\3" or args.text == "\4")
  if is_signal or (run.sent or 0) <= (pty and MAX_UNREAD or MAX_PIPED) then
    return send()
  elseif not pty then
    local message =
      "This run has been sent over 8 MiB, the limit for a task in Neovim that has no terminal. Use a file."
    clients.fail("INVALID_ARGUMENT", message)
  end
  has_unread_input(pty, function(unread)
    clients.attempt(request, function()
      if unread then
        local message =
          "The task has not read its input, and up to 1 MiB or more is waiting, which is the limit. Nothing was sent. To end it, stop the task."
        clients.fail("INVALID_ARGUMENT", message)
      end
      run.sent = 0
      send()
    end)
  end)
end

return M
