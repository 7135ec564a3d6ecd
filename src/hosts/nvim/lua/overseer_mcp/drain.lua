-- When a terminal job exits, Neovim 0.11 reads only a little more and closes the terminal, so a busy machine loses the
-- job's last lines. This holds a second descriptor of the terminal, and reads the rest from it. Neovim 0.12 needs none.

local has_ffi, ffi = pcall(require, "ffi")

local M = {}

local IS_NEEDED = has_ffi and ffi.os == "Linux" and vim.fn.has("nvim-0.12") == 0
local F_DUPFD_CLOEXEC = 1030
local MAX_DESCRIPTOR = 4095
-- More than a terminal holds. A process that is left behind may write for ever.
local MAX_READS = 64

---The descriptors that are held. While one is open, stopping its job does not hang up.
---@type table<overseer.Task, integer>
local held = {}

---@param task overseer.Task
local function release(task)
  if held[task] then
    vim.uv.fs_close(held[task])
    held[task] = nil
  end
end

---@param task overseer.Task
local function hold(task)
  local job = task.strategy.job_id
  local name = job and vim.api.nvim_get_chan_info(job).pty
  for descriptor = 3, name and MAX_DESCRIPTOR or 0 do
    local found = ffi.C.ptsname(descriptor)
    if found ~= nil and ffi.string(found) == name then
      local copy = ffi.C.fcntl(descriptor, F_DUPFD_CLOEXEC, ffi.new("int", 3))
      held[task] = copy >= 0 and copy or nil
      return
    end
  end
end

---@param task overseer.Task
local function drain(task)
  local strategy = task.strategy
  for _ = 1, MAX_READS do
    local bytes = held[task] and vim.uv.fs_read(held[task], 4096)
    if not bytes or bytes == "" then
      break
    end
    -- A job delivers lines, with a NUL as "\n".
    local elements = vim.tbl_map(function(line)
      return (line:gsub("%z", "\n"))
    end, vim.split(bytes, "\n", { plain = true }))
    if strategy.term_id then
      pcall(vim.api.nvim_chan_send, strategy.term_id, table.concat(elements, "\r\n"))
    else
      table.insert(strategy.pending_output, elements)
    end
    task:dispatch("on_output", elements)
  end
  release(task)
end

---@param task overseer.Task
function M.manage(task)
  local options = task.strategy.opts
  if not (IS_NEEDED and options and options.use_terminal) then
    return
  end
  options.wrap_opts = vim.tbl_extend("keep", options.wrap_opts or {}, {
    on_exit = function(job)
      if job == task.strategy.job_id then
        drain(task)
      end
    end,
  })
  task:subscribe("on_status", function()
    release(task)
    if task:is_running() then
      hold(task)
    end
  end)
end

if IS_NEEDED then
  ffi.cdef("char *ptsname(int); int fcntl(int, int, ...);")
  vim.api.nvim_create_autocmd({ "ExitPre", "VimLeavePre" }, {
    desc = "overseer-mcp: let terminals hang up",
    callback = function()
      vim.iter(vim.tbl_keys(held)):each(release)
    end,
  })
end

return M
