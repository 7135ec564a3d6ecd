-- What the bridge has to know of a task's terminal: whether a program is on the alternate screen, and whether it waits
-- for an answer that nobody gives. src/output/modes.ts and src/hosts/local/answers.ts are its twins.

---@type table<string, string>
local answers = require("overseer_mcp.answers")

local M = {}

-- A sequence may be split between two chunks.
local CARRY = 8
local ALTERNATE = { ["1049"] = true, ["1047"] = true, ["47"] = true }
local CSI = "()\27(%[[?>]?(%d*)%$?[cnpqtu])()"
local OSC = "()\27(%]1[01];%?)([\7\27]\\?)()"
-- In place of a sequence's last byte, it makes a terminal drop the sequence.
local CANCEL = "\24"

---With no terminal to ask, the cursor is where the output so far would have left it.
---@param record mcp.Record
---@param before string The output just before the question
---@return table<string, integer>
local function geometry(record, before)
  local size, run = record.run.size or { rows = 24, columns = 80 }, record.run
  local row, column = before:match("\27%[(%d+);(%d+)[Hf]$")
  local shown = before:match("[^\r\n]*$"):gsub("\27%[[0-?]*[ -/]*[@-~]", "")
  row, column = tonumber(row) or record.journal.line - run.line + 1, tonumber(column) or #shown + 1
  return vim.tbl_extend("error", size, { row = math.min(row, size.rows), column = math.min(column, size.columns) })
end

---@param text string
---@return { first: integer, last: integer, answer: string, number?: string, end?: string }[] questions In order
local function questions_in(text)
  local found = {}
  for first, question, number, after in text:gmatch(CSI) do
    local answer = answers[question] or answers[question:gsub("%d+", "#")]
    found[#found + 1] = answer and { first = first, last = after - 1, answer = answer, number = number }
  end
  for first, question, ending, after in text:gmatch(OSC) do
    if ending ~= "\27" then
      found[#found + 1] = { first = first, last = after - 1, answer = answers[question], ["end"] = ending }
    end
  end
  table.sort(found, function(a, b)
    return a.last < b.last
  end)
  return found
end

---While the user is in terminal mode, overseer has no terminal for a task, and queues its output. So a question is
---answered here, and taken out of the queue, where it would be answered again.
---@param record mcp.Record
---@param elements string[] The chunk, which is also the last in the queue
---@param carry string
local function answer(record, elements, carry)
  for index, element in ipairs(elements) do
    local before = index == 1 and carry or ""
    local original = before .. element
    local text = original
    for _, question in ipairs(questions_in(text)) do
      local last = question.last
      if last > #before then
        local facts = question.answer:find("{rows?}") and geometry(record, original:sub(1, question.first - 1))
          or question
        pcall(vim.api.nvim_chan_send, record.task.strategy.job_id, (question.answer:gsub("{(%l+)}", facts)))
        text = text:sub(1, last - 1) .. CANCEL .. text:sub(last + 1)
      end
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
  if not record.task.strategy.term_id and (text:find(CSI) or text:find(OSC)) and record:has_terminal() then
    answer(record, elements, carry)
  end
end

return M
