-- Whether an unfinished line shows nothing. It is `isBlank` of src/output/clean.ts, which a test holds it to.

---The length of the escape sequence at the start of `text`.
---@param text string
---@return integer
local function sequence_length(text)
  local body = text:match("^\27[%]PX^_][^\a\27\n]*")
  if body then
    return #body + #(text:match("^\a", #body + 1) or text:match("^\27\\", #body + 1) or "")
  end
  return #(text:match("^\27%[[0-?]*[ -/]*[@-~]?") or text:match("^\27[ -/]*[0-~]?"))
end

local TO_LINE_START = { "^\27%[[01]?G$", "^\27%[%d%d%d+D$", "^\27%[H$", "^\27%[1;1H$", "^\27%[2J$", "^\27c$", "^\r$" }

---@param line string
---@return boolean
return function(line)
  local rest = line:gsub("\27%[[0-9;]*m", "")
  local shown, at_start = 0, true
  while rest ~= "" do
    local token = rest:sub(1, rest:byte() == 27 and sequence_length(rest) or 1)
    rest = rest:sub(#token + 1)
    local returns = vim.iter(TO_LINE_START):any(function(pattern)
      return token:find(pattern) ~= nil
    end)
    if returns then
      at_start = true
    elseif token == "\27[2K" or (at_start and token:find("^\27%[0?[KJ]$")) then
      shown = 0
    elseif token == "\b" then
      shown, at_start = at_start and 0 or math.max(0, shown - 1), false
    elseif token == "\t" or not token:find("^[%z\1-\31\127]") then
      shown, at_start = at_start and 1 or shown + 1, false
    end
  end
  return shown == 0
end
