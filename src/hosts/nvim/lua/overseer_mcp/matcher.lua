-- What a VS Code task says about its builds: that it runs in the background, and the lines that begin and end one.

local parselib = require("overseer.parselib")
local problem_matcher = require("overseer.vscode.problem_matcher")
local util = require("overseer.util")

local M = {}

---@alias mcp.Pattern string|{ regexp?: string, lua_pat?: string, vim_regexp?: string }

---@param task { components: table[] } A task or its definition
---@param wanted string
---@return table? params
local function component(task, wanted)
  for _, item in ipairs(task.components) do
    local name, params = util.split_config(type(item) == "table" and item.params or item)
    if name == wanted then
      return params or {}
    end
  end
end

---This is all that is left of `isBackground`.
---@param task { components: table[] }
---@return boolean
function M.is_background(task)
  return component(task, "on_complete_restart") ~= nil
end

---@param task { components: table[] }
---@return { beginsPattern?: mcp.Pattern, endsPattern: mcp.Pattern }?
function M.background(task)
  local params = component(task, "on_output_parse") or {}
  local ok, resolved = pcall(problem_matcher.resolve_problem_matcher, params.problem_matcher)
  for _, one in ipairs(ok and resolved and (vim.islist(resolved) and resolved or { resolved }) or {}) do
    if vim.tbl_get(one, "background", "endsPattern") then
      return one.background
    end
  end
end

---As overseer reads it.
---@param pattern mcp.Pattern
---@return fun(line: string): any
local function compile(pattern)
  if type(pattern) == "string" then
    return parselib.make_regex_match_fn("\\v" .. pattern)
  elseif pattern.lua_pat then
    return parselib.make_lua_match_fn(pattern.lua_pat)
  end
  return parselib.make_regex_match_fn(pattern.vim_regexp or ("\\v" .. pattern.regexp))
end

---@param pattern? mcp.Pattern
---@return string?
local function javascript(pattern)
  if type(pattern) == "table" then
    return pattern.regexp
  end
  return pattern
end

---Notes a task's patterns, and calls `ready` when a run first prints its end pattern.
---@param record mcp.Record
---@param ready fun()
function M.watch(record, ready)
  local background = M.background(record.task)
  if not background then
    return
  end
  local ends = javascript(background.endsPattern)
  record.markers = ends and { start = javascript(background.beginsPattern), ["end"] = ends } or nil
  local matches = compile(background.endsPattern)
  record.task:subscribe("on_output_lines", function(_, lines)
    if not record.run.ready and vim.iter(lines):any(matches) then
      record.run.ready = true
      vim.schedule(ready)
    end
  end)
end

---A task from before the bridge was loaded has only its matcher's result to show for it. One that cannot tell has
---been running for a while, and counts.
---@param record mcp.Record
---@return boolean
function M.has_ended_a_cycle(record)
  return record.run.ready or record.task.result ~= nil or (not record.managed and not M.background(record.task))
end

return M
