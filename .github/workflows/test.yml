name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # The scripts install Neovim, just, go-task, watchexec and the linters with it.
      - uses: mamba-org/setup-micromamba@v3
      - name: Install timeout, which a test runs
        if: runner.os == 'macOS'
        run: brew install coreutils
      - run: npm ci
      - run: npm run lint
        if: runner.os == 'Linux'
      - run: npm test
        env:
          REQUIRE_OVERSEER: "1"
      - name: Run on Neovim 0.11 what has only run on the newest
        if: runner.os == 'Linux'
        run: npm test -- -t '\(nvim\)|\(Neovim\)|mode n'
        env:
          REQUIRE_OVERSEER: "1"
          TEST_NVIM: ${{ github.workspace }}/.cache/nvim-0.11/bin/nvim
