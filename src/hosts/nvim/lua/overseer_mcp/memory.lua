-- Named sets of strings, which clients that come and go keep here. src/hosts/local/memory.ts is its twin.

local M = {}

local MAX_SETS = 256
local MAX_MEMBERS = 2000

---@type table<string, string[]>
local sets = {}
---@type string[] Least recently used first
local names = {}

---@param request mcp.Request
---@return string[] members Those from before
function M.add(request)
  local args = request.args
  local before, after, seen = sets[args.name] or {}, {}, {}
  for _, member in ipairs(vim.list_extend(vim.list_slice(before), args.add)) do
    after[#after + 1], seen[member] = not seen[member] and member or nil, true
  end
  names = vim.tbl_filter(function(name)
    return name ~= args.name
  end, names)
  sets[args.name] = #after > 0 and vim.list_slice(after, math.max(1, #after - MAX_MEMBERS + 1)) or nil
  names[#names + 1] = sets[args.name] and args.name
  if #names > MAX_SETS then
    sets[table.remove(names, 1)] = nil
  end
  return before
end

return M
