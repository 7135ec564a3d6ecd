-- Jobs that come while a run has its turn wait, and then share the next run. src/hosts/local/turns.ts is its twin.

---With `turn_ms`, a run that goes on gives up its turn after that long for each run under way.
---@param run fun(jobs: table[], done: function)
---@param turn_ms? integer
---@return fun(jobs: table[]) add
return function(run, turn_ms)
  local waiting, holder, runs = {}, nil, 0

  local function next_turn()
    local jobs = waiting
    waiting, holder = {}, #jobs > 0 and jobs or nil
    if not holder then
      return
    end
    local function pass_on()
      if holder == jobs then
        next_turn()
      end
    end
    runs = runs + 1
    if turn_ms then
      vim.defer_fn(pass_on, turn_ms * runs)
    end
    run(jobs, function()
      runs = runs - 1
      pass_on()
    end)
  end

  return function(jobs)
    vim.list_extend(waiting, jobs)
    if not holder then
      next_turn()
    end
  end
end
