---@meta
-- overseer.nvim's types, by name only: the bridge uses private fields, and is checked where the plugin is absent.

---@alias overseer.Task table
---@alias overseer.TemplateDefinition table
---@alias overseer.Param table
---@alias overseer.Report table
