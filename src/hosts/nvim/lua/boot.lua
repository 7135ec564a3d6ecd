-- Loads the bridge, once for each editor. If it cannot, it returns the part at fault and why.
-- `data` holds the modules that are values, which the bridge shares with the client.

---@type string, table<string, string>, table<string, any>
local key, sources, data = ...

if package.loaded[key] then
  return
end
-- A bridge has wrapped functions of overseer's, and cannot be taken out again.
for name in pairs(package.loaded) do
  if vim.startswith(tostring(name), "overseer-mcp@") then
    local message = "Another version of overseer-mcp has been used in this Neovim. Restart Neovim."
    return { part = "bridge", message = message }
  end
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

for name, value in pairs(data) do
  package.loaded["overseer_mcp." .. name] = value
end
for name, source in pairs(sources) do
  package.preload["overseer_mcp." .. name] = assert(loadstring(source, "=overseer_mcp." .. name))
end
package.loaded[key] = require("overseer_mcp.api")
