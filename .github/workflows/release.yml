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
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: npm run build -- release "$PLATFORM"
      - name: Smoke-test the archive
        run: |
          tar -xzf "dist/release/overseer-mcp-$PLATFORM.tar.gz" -C "$RUNNER_TEMP"
          test "v$("$RUNNER_TEMP/overseer-mcp" --version)" = "$GITHUB_REF_NAME"
      - name: Run the tests on its binary
        run: TEST_BINARY="$RUNNER_TEMP/overseer-mcp" REQUIRE_OVERSEER=1 npm test
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/release/*.tar.gz

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      # For npm's trusted publishing.
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: archives
          merge-multiple: true
      - run: npm ci
      - run: npm pkg set "repository=github:$GITHUB_REPOSITORY" && npm publish
      - name: Publish the binaries
        working-directory: archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *
