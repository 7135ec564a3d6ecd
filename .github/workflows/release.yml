name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binary:
    strategy:
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: linux-x64, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
      - name: Install timeout, which a test runs
        if: runner.os == 'macOS'
        run: brew install coreutils
      - run: npm ci
      - run: npm run build -- release "$PLATFORM"
      - name: Smoke-test the archive
        run: |
          tar -xzf "dist/release/overseer-mcp-$PLATFORM.tar.gz" -C "$RUNNER_TEMP"
          test "v$("$RUNNER_TEMP/overseer-mcp" --version)" = "$GITHUB_REF_NAME"
      - name: Run the tests on its binary
        run: TEST_BINARY="$RUNNER_TEMP/overseer-mcp" REQUIRE_OVERSEER=1 npm test
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: dist/release/*.tar.gz

  github:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Publish the binaries
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tar.gz SHA256SUMS

  npm:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      # For npm's trusted publishing.
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: Publish the package
        run: |
          if versions=$(npm view overseer-mcp versions --json); then
            if grep -qF "\"${GITHUB_REF_NAME#v}\"" <<< "$versions"; then
              echo "::notice::npm already has $GITHUB_REF_NAME."
            else
              npm pkg set "repository=github:$GITHUB_REPOSITORY"
              npm publish
            fi
          elif grep -q E404 <<< "$versions"; then
            echo "::warning::Trusted publishing cannot make a package's first version. See Releases in CONTRIBUTING.md."
          else
            exit 1
          fi
