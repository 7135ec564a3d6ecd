// The places that confinement knows by name.

import { anyOf } from "../../diagnostics/patterns.ts";

/** From the home folder. A check cannot read these. */
export const CREDENTIALS = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".password-store", ".pki", ".Xauthority", ".vault-token"],
  ...[".aws", ".azure", ".kube", ".docker", ".oci", ".terraform.d", ".pulumi", ".fly", ".boto", ".s3cfg"],
  ...[".npmrc", ".yarnrc.yml", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"],
  ...[".pgpass", ".my.cnf", ".m2/settings-security.xml", ".cache/huggingface/token"],
  ...[".claude", ".claude.json", ".codex", ".gemini", ".qwen", ".cursor", ".copilot", ".codeium", ".continue"],
  ...[".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".mozilla", ".thunderbird"],
  ...[".local/share/keyrings", ".local/share/opencode", ".local/share/fish", ".local/share/uv/credentials"],
  ...["Library/Keychains", "Library/Cookies"],
  ...["Claude", "Code", "Cursor", "Firefox", "Google/Chrome"].map((name) => `Library/Application Support/${name}`),
];

/** The same, from XDG_CONFIG_HOME. */
export const CONFIG_CREDENTIALS = [
  ...["gh", "hub", "glab-cli", "git/credentials", "gcloud", "doctl", "rclone", "sops", "op", "pypoetry/auth.toml"],
  ...["Claude", "Code", "Cursor", "opencode", "github-copilot", "google-chrome", "chromium", "BraveSoftware"],
];

/** From the top of the checkout. What these hold is run by a shell, git, an editor or a client, and so unconfined. */
export const SETTINGS = [
  ...[".git", ".husky", ".githooks", ".envrc", ".nvim.lua", ".nvimrc", ".exrc", ".vscode", ".idea"],
  ...[".mcp.json", ".claude", ".codex", ".gemini", ".cursor", ".opencode", "opencode.json", "overseer-mcp.json"],
];

/**
 * From the user's cache folder, each with the variable that moves it. The folder itself is not writable, as shells and
 * editors keep code there.
 */
export const CACHES: [name: string, variable?: string][] = [
  ["go-build", "GOCACHE"],
  ["golangci-lint", "GOLANGCI_LINT_CACHE"],
  ["staticcheck", "STATICCHECK_CACHE"],
  ["uv", "UV_CACHE_DIR"],
  ["pip", "PIP_CACHE_DIR"],
  ["pylint", "PYLINTHOME"],
  ["black", "BLACK_CACHE_DIR"],
  ["deno", "DENO_DIR"],
  ["ccache", "CCACHE_DIR"],
  ["sccache", "SCCACHE_DIR"],
  ["zig", "ZIG_GLOBAL_CACHE_DIR"],
  ...["pnpm", "yarn", "bun", "biome", "bazel", "composer", "rubocop_cache", "fontconfig", "matplotlib"].map(
    (name): [string] => [name],
  ),
];

/** Caches that lie beside a tool's programs and settings: the variable for its folder, the default, and the caches. */
export const TOOL_HOMES: [variable: string, folder: string, caches: string[]][] = [
  ["CARGO_HOME", ".cargo", ["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"]],
  ["GOPATH", "go", ["pkg/mod/cache"]],
  ["MAVEN_USER_HOME", ".m2", ["repository"]],
  ["GRADLE_USER_HOME", ".gradle", ["caches", "daemon", "native", "notifications", "workers", "wrapper", ".tmp"]],
  ["npm_config_cache", ".npm", ["_cacache", "_logs"]],
];

/** Files that tools write anew on every run. They are nobody's work, even where git does not ignore them. */
export const TOOL_OUTPUT = anyOf(
  "",
  /(?:^|\/)(?:__pycache__|node_modules|htmlcov|\.\w+_cache|\.hypothesis|\.turbo|\.nyc_output|\.tox|[^/]+\.egg-info)\//,
  /(?:^|\/)target\/(?:debug\/|release\/|tmp\/|classes\/|test-classes\/|surefire|maven-|generated-|\.rustc_info|CACHEDIR)/,
  /(?:^|\/)coverage\/(?:lcov|tmp\/|\.tmp\/|(?:base|block-navigation|prettify|sorter|favicon|sort-arrow-sprite|clover)\.)/,
  /(?:^|\/)coverage\/(?:(?:coverage|cobertura)[\w-]*\.(?:json|xml)|(?:.*\/)?(?:index|[^/]+\.\w+)\.html)$/,
  /(?:^|\/)(?:\.coverage|\.eslintcache|coverage\.(?:xml|out)|junit\.xml)$|\.(?:tsbuildinfo|o|pyc|class|gcda|gcno)$/,
);

/** The sockets that `network` opens. Others, such as Docker's or an editor's, run commands for whoever connects. */
export const SERVER_SOCKET = /\/(?:\.s\.PGSQL\.\d+|(?:mysql|maria|redis|valkey|mongo|memcache)[^/]*\.sock(?:et)?)$/;

/** Set for every check, also under `all`. A tool that misses something then says so, and does not fetch it. */
export const NO_INSTALLS = {
  pnpm_config_verify_deps_before_run: "false",
  npm_config_yes: "false",
  npm_config_update_notifier: "false",
  COREPACK_ENABLE_NETWORK: "0",
  COREPACK_ENABLE_AUTO_PIN: "0",
  YARN_ENABLE_NETWORK: "0",
  UV_NO_SYNC: "1",
  UV_OFFLINE: "1",
  UV_PYTHON_DOWNLOADS: "never",
  PIXI_NO_INSTALL: "true",
  MISE_AUTO_INSTALL: "false",
  RUSTUP_AUTO_INSTALL: "0",
  CARGO_NET_OFFLINE: "true",
  GOPROXY: "off",
};
