// Lints and format-checks all code, and type-checks the source. With --fix it formats.

import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { neovims, ROOT, tool } from "./toolbox.ts";

const LUA = ["src", "tests"];
const fix = process.argv.includes("--fix");
let failed = false;

function check(name: string, program: string | undefined, ...args: string[]): void {
  const passed =
    program && Bun.spawnSync([program, ...args], { cwd: ROOT, stdio: ["ignore", "inherit", "inherit"] }).success;
  console.log(
    `${name}: ${passed ? "ok" : program ? "FAILED" : "FAILED: it is not on PATH, and micromamba did not install it"}`,
  );
  failed ||= !passed;
}

/** The checker's settings, with Neovim's own type annotations as a library. */
async function luaSettings(): Promise<string> {
  const path = join(ROOT, ".cache/luarc.json");
  const newest = neovims().at(-1)?.path;
  const runtime =
    newest && Bun.spawnSync([newest, "--clean", "-l", "-"], { stdin: Buffer.from("io.write(vim.env.VIMRUNTIME)") });
  const settings = await Bun.file(join(ROOT, ".luarc.json")).json();
  mkdirSync(dirname(path), { recursive: true });
  await Bun.write(path, JSON.stringify({ ...settings, "workspace.library": [`${runtime ? runtime.stdout : ""}/lua`] }));
  return path;
}

const npm = (name: string): string => join(ROOT, "node_modules/.bin", name);
check("biome", npm("biome"), "check", "--error-on-warnings", ...(fix ? ["--write"] : []));
check("stylua", tool("stylua"), ...(fix ? [] : ["--check"]), ...LUA);
if (!fix) {
  check("tsc", npm("tsc"));
  check("selene", tool("selene"), "--no-summary", ...LUA);
  const options = [
    `--configpath=${await luaSettings()}`,
    `--logpath=${ROOT}/.cache/luals`,
    `--metapath=${ROOT}/.cache/luals`,
  ];
  check(
    "lua-language-server",
    tool("lua-language-server"),
    "--check=src/hosts/nvim/lua",
    "--checklevel=Warning",
    ...options,
  );
  check("actionlint", tool("actionlint"));
}
process.exit(failed ? 1 : 0);
