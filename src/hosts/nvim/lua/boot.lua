-- Loads the bridge, once for each editor and release. If it cannot, it returns the part at fault and why.

---@type string, table<string, string>, string
local key, sources, tree_script = ...

if package.loaded[key] then
  return
end
if vim.fn.has("nvim-0.11") == 0 then
  return { part = "Neovim", message = "This Neovim is older than 0.11, which overseer.nvim 2 needs. Upgrade Neovim." }
end

-- This is also what makes a plugin manager load a lazy overseer.nvim.
local ok, overseer = pcall(require, "overseer")
if not ok then
  local cause = tostring(overseer):match("[^\n]*")
  local message = "overseer.nvim does not load in this Neovim ("
    .. cause
    .. "). Install stevearc/overseer.nvim 2.x; in LazyVim, enable the editor.overseer extra."
  return { part = "overseer.nvim", message = message }
end
if not (overseer.run_task and overseer.builtin) then
  local message = "This overseer.nvim is older than 2.0. Update it to 2.x and restart Neovim."
  return { part = "overseer.nvim", message = message }
end

---@type table<string, any>
local modules = { tree_script = tree_script }

---The bridge's modules stay out of package.loaded, so that two releases can share an editor.
---@param name string
---@return any
local function import(name)
  local own = name:match("^overseer_mcp%.(.+)")
  if not own then
    return require(name)
  end
  if not modules[own] then
    modules[own] = assert(loadstring("local require = ... " .. sources[own], "=" .. name))(import)
  end
  return modules[own]
end

package.loaded[key] = import("overseer_mcp.api")
