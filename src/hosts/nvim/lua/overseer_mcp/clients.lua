-- Replies to clients, and the requests that wait for something to happen.
--
-- A follower has at most one request parked here, and asks again when it has dealt with the answer. So an idle wait
-- costs nothing, and a client that stops reading has at most one page queued for it.

local M = {}

---@class mcp.Request
---@field method string
---@field args table
---@field channel integer
---@field ticket integer
---@field agent? string Absent for the shell commands, which act for the user
---@field deadline? number

---@alias mcp.Poll fun(): any The answer, or nil while there is none

---@type table<any, table<mcp.Request, mcp.Poll>>
local parked = {}
---@type table<any, boolean>
local waking = {}

---@return number ms Wall-clock time, which file times and the client's clock can be compared with
function M.now()
  local seconds, microseconds = vim.uv.gettimeofday()
  return seconds * 1000 + math.floor(microseconds / 1000)
end

---@param code string
---@param message string
---@param detail? string
---@return any never
function M.fail(code, message, detail)
  local failure = { code = code, message = message, detail = detail }
  error(failure, 0)
end

---@param request mcp.Request
---@param state "done"|"failed"|"accepted"|"expired"
---@param value? any
function M.reply(request, state, value)
  local reply = { now = M.now(), state = state, value = value }
  local ok, problem = pcall(vim.rpcnotify, request.channel, "overseer_mcp", request.ticket, reply)
  if not ok and state == "done" then
    M.reply(request, "failed", { code = "BUG", message = tostring(problem) })
  end
end

---Runs part of a request. An error goes to the client, never to the user's screen.
---@param request mcp.Request
---@param step function
function M.attempt(request, step, ...)
  local ok, problem = pcall(step, ...)
  if not ok then
    M.reply(request, "failed", type(problem) == "table" and problem or { code = "BUG", message = tostring(problem) })
  end
end

---@param channel integer
---@return boolean
function M.is_open(channel)
  return vim.api.nvim_get_chan_info(channel).id ~= nil
end

---@param owner mcp.Owner
---@return boolean
function M.is_connected(owner)
  if M.is_open(owner.channel) then
    return true
  end
  return vim.iter(vim.api.nvim_list_chans()):any(function(channel)
    return vim.tbl_get(channel, "client", "attributes", "agent") == owner.agent
  end)
end

---Answers now if `poll` has an answer, or else after a `wake` of the topic that gives it one.
---@param topic any
---@param request mcp.Request
---@param poll mcp.Poll
function M.answer_or_park(topic, request, poll)
  local answer = poll()
  if answer ~= nil then
    return M.reply(request, "done", answer)
  end
  parked[topic] = parked[topic] or {}
  parked[topic][request] = poll
end

---Answers the topic's requests that have an answer by now.
---@param topic any
function M.flush(topic)
  local requests = parked[topic] or {}
  parked[topic] = nil
  for request, poll in pairs(requests) do
    M.attempt(request, M.answer_or_park, topic, request, poll)
  end
end

---Answers on the next turn of the event loop, when a restart has shown that it is more than a stop.
---@param topic any
function M.wake(topic)
  if not parked[topic] or waking[topic] then
    return
  end
  waking[topic] = true
  vim.schedule(function()
    waking[topic] = nil
    M.flush(topic)
  end)
end

---@param unwanted fun(request: mcp.Request): boolean
function M.drop(unwanted)
  for topic, requests in pairs(parked) do
    for request in pairs(requests) do
      if unwanted(request) then
        requests[request] = nil
      end
    end
    if next(requests) == nil then
      parked[topic] = nil
    end
  end
end

---@return integer
function M.count_parked()
  return vim.iter(parked):fold(0, function(count, _, requests)
    return count + vim.tbl_count(requests)
  end)
end

return M
