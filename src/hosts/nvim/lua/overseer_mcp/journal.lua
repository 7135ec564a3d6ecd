-- A bounded, append-only log of one task's raw output. src/output/journal.ts is its twin for the local host.

local is_blank = require("overseer_mcp.blank")

-- The margin over 16 MiB covers dropping whole chunks and the rest of a line.
local MAX_BYTES = 16.5 * 2 ^ 20
local MAX_CHUNKS = 250000
local MIN_LINES = 100000
local PAGE_BYTES = 2 ^ 18
local CHUNK_OVERHEAD = 100

---@class mcp.Bound A place given by bytes or by lines. With both, the earlier one holds.
---@field offset? integer
---@field line? integer

---@class mcp.Page
---@field offset integer
---@field line integer
---@field bytes string
---@field times number[] Pairs of end index and arrival time
---@field cut boolean
---@field more boolean

---Chunks live in parallel arrays, from `first` to `last`: a table for each would triple the memory.
---@class mcp.Journal
---@field offset integer All bytes so far
---@field line integer All finished lines so far
---@field line_start integer Where the unfinished last line starts
---@field private first integer
---@field private last integer
---@field private cut boolean
---@field private data string[]
---@field private offsets integer[]
---@field private lines integer[]
---@field private times number[]
local Journal = {}
Journal.__index = Journal

---@return mcp.Journal
function Journal.new()
  local empty = { offset = 0, line = 0, line_start = 0, first = 1, last = 0, cut = false }
  empty.data, empty.offsets, empty.lines, empty.times = {}, {}, {}, {}
  return setmetatable(empty, Journal)
end

---The oldest place that is still held.
---@return integer offset
---@return integer line
function Journal:start()
  return self.offsets[self.first] or self.offset, self.lines[self.first] or self.line
end

---@return number bytes An estimate of the memory held
function Journal:weight()
  return self.offset - self:start() + (self.last - self.first + 1) * CHUNK_OVERHEAD
end

---@param elements string[] As a job delivers them: split at newlines, with a NUL written as "\n"
---@param time number
---@return string bytes
function Journal:append(elements, time)
  if table.concat(elements):find("\n", 1, true) then
    elements = vim.tbl_map(function(element)
      return (element:gsub("\n", "\0"))
    end, elements)
  end
  local bytes = table.concat(elements, "\n")
  if bytes == "" then
    return bytes
  end
  local index = self.last + 1
  self.data[index], self.offsets[index], self.lines[index], self.times[index] = bytes, self.offset, self.line, time
  self.last, self.offset, self.line = index, self.offset + #bytes, self.line + #elements - 1
  if #elements > 1 then
    self.line_start = self.offset - #elements[#elements]
  end
  while self:overfull() do
    self:drop_oldest()
  end
  return bytes
end

---@private
---@return boolean
function Journal:overfull()
  local offset, line = self:start()
  return self.offset - offset > MAX_BYTES or (self.last - self.first >= MAX_CHUNKS and self.line - line > MIN_LINES)
end

function Journal:drop_oldest()
  local index = self.first
  local dropped = self.data[index]
  if not dropped then
    return
  end
  self.data[index], self.offsets[index], self.lines[index], self.times[index] = nil, nil, nil, nil
  if dropped ~= "" then
    self.cut = dropped:sub(-1) ~= "\n"
  end
  index = index + 1
  self.first = index
  local rest = self.cut and self.data[index] and self.data[index]:find("\n", 1, true)
  if rest then
    self.data[index] = self.data[index]:sub(rest + 1)
    self.offsets[index], self.lines[index] = self.offsets[index] + rest, self.lines[index] + 1
    self.cut = false
  end
end

---The last chunk whose value is below `limit`, or the first chunk.
---@private
---@param values integer[]
---@param limit integer
---@return integer
function Journal:search(values, limit)
  local low, high = self.first, self.last
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if values[middle] < limit then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@private
---@param bound mcp.Bound
---@return integer offset
function Journal:locate(bound)
  local limit = math.min(bound.offset or self.offset, self.offset)
  if not bound.line or bound.line > self.line then
    return limit
  end
  local index = self:search(self.lines, bound.line)
  if not self.data[index] or bound.line <= self.lines[index] then
    return math.min(limit, (self:start()))
  end
  local at = 0
  for _ = self.lines[index] + 1, bound.line do
    at = assert(self.data[index]:find("\n", at + 1, true))
  end
  return math.min(limit, self.offsets[index] + at)
end

---@private
---@param index integer
---@param offset integer
---@return integer lines Finished lines before an offset in that chunk
function Journal:line_at(index, offset)
  if offset >= self.offset then
    return self.line
  end
  local line, data, length = self.lines[index], self.data[index], offset - self.offsets[index]
  local at = data:find("\n", 1, true)
  while at and at <= length do
    line, at = line + 1, data:find("\n", at + 1, true)
  end
  return line
end

---@param from mcp.Bound
---@param to mcp.Bound
---@param timed? boolean
---@return mcp.Page
function Journal:read(from, to, timed)
  local start = self:start()
  local offset = math.max(start, self:locate(from))
  local wanted = self:locate(to)
  local stop = math.min(wanted, offset + PAGE_BYTES)
  local head = self:search(self.offsets, offset + 1)
  local parts, times = {}, {}
  for index = head, self.last do
    local at, data = self.offsets[index], self.data[index]
    if math.max(offset, at) >= stop then
      break
    end
    parts[#parts + 1] = data:sub(math.max(0, offset - at) + 1, stop - at)
    if timed then
      local slot = times[#times] == self.times[index] and #times - 1 or #times + 1
      times[slot], times[slot + 1] = math.min(stop, at + #data) - offset, self.times[index]
    end
  end
  return {
    offset = offset,
    line = self:line_at(head, offset),
    bytes = table.concat(parts),
    times = times,
    cut = self.cut and offset == start,
    more = stop < wanted,
  }
end

---Counts a last line that has no newline, unless it holds nothing but escape sequences.
---@param time number
function Journal:finish_line(time)
  if self.offset - self.line_start <= 256 and is_blank(self:read({ offset = self.line_start }, {}).bytes) then
    return
  end
  self:append({ "", "" }, time)
end

return Journal
