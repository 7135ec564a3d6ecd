# selene's description of the one global that Neovim adds.
globals:
  vim:
    any: true
