-- What the bridge has to know of a task's terminal: whether a program is on the alternate screen, and whether it waits
-- for an answer that nobody gives. src/output/modes.ts is its twin for the other hosts.

local M = {}

-- A sequence may be split between two chunks.
local CARRY = 7
local ALTERNATE = { ["1049"] = true, ["1047"] = true, ["47"] = true }
local QUESTION = "\27[6n"
-- In place of a sequence's last byte, it makes a terminal drop the sequence.
local CANCEL = "\24"

---With no terminal to ask, the cursor is where the output so far would have left it.
---@param record mcp.Record
---@param before string The output just before the question
---@return string
local function position(record, before)
  local size, run = record.run.size or { rows = 24, columns = 80 }, record.run
  local row, column = before:match("\27%[(%d+);(%d+)[Hf]$")
  local shown = before:match("[^\r\n]*$"):gsub("\27%[[0-?]*[ -/]*[@-~]", "")
  row, column = tonumber(row) or record.journal.line - run.line + 1, tonumber(column) or #shown + 1
  return ("\27[%d;%dR"):format(math.min(row, size.rows), math.min(column, size.columns))
end

---While the user is in terminal mode, overseer has no terminal for a task, and queues its output. So a question is
---answered here, and taken out of the queue, where it would be answered again.
---@param record mcp.Record
---@param elements string[] The chunk, which is also the last in the queue
---@param carry string
local function answer(record, elements, carry)
  for index, element in ipairs(elements) do
    local before = index == 1 and carry or ""
    local text = before .. element
    local from, to = text:find(QUESTION, math.max(1, #before - #QUESTION + 2), true)
    while from do
      pcall(vim.api.nvim_chan_send, record.task.strategy.job_id, position(record, text:sub(1, from - 1)))
      text = text:sub(1, to - 1) .. CANCEL .. text:sub(to + 1)
      from, to = text:find(QUESTION, to, true)
    end
    elements[index] = text:sub(#before + 1)
  end
end

---@param record mcp.Record
---@param elements string[]
---@param bytes string The same, as the journal has just taken it
function M.scan(record, elements, bytes)
  local run = record.run
  local carry = run.carry or ""
  if not (bytes:find("\27", 1, true) or carry:find("\27", 1, true)) then
    return
  end
  local text = carry .. bytes
  run.carry = text:sub(-CARRY)
  for at, mode, way, after in text:gmatch("()\27%[%?(%d+)([hl])()") do
    if ALTERNATE[mode] and after - 1 > #carry then
      run.screen = way == "h" and record.journal.offset - #text + at - 1 or nil
    end
  end
  if not record.task.strategy.term_id and text:find(QUESTION, 1, true) and record:has_terminal() then
    answer(record, elements, carry)
  end
end

return M
