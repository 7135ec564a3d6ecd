-- Loads the bridge, once for each editor and release. If it cannot, it returns the part at fault and why.
-- `modules` starts with the data that the bridge shares with the client.

---@type string, table<string, string>, table<string, any>
local key, sources, modules = ...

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
-- Version 1.x throws on reading a key that it does not have.
if not rawget(overseer, "builtin") then
  local message = "This overseer.nvim is older than 2.0, and version 2.x is needed. Update it, and restart Neovim."
  return { part = "overseer.nvim", message = message }
end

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
