vim.opt.runtimepath:append(vim.env.OVERSEER_NVIM_PATH)
vim.o.shell, vim.o.swapfile = "/bin/sh", false
require("overseer").setup({})
