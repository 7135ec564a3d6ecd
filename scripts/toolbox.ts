// Finds, or installs under .cache, the programs that the tests and checks need beyond npm's.

import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";

export const ROOT = resolve(import.meta.dir, "..");
export const BINARY = process.env.TEST_BINARY ?? join(ROOT, "dist/overseer-mcp");
const CACHE = join(ROOT, ".cache");
const NEOVIM_RELEASES = ["0.11", "0.12"];
const OVERSEER = { url: "https://github.com/stevearc/overseer.nvim", tag: "v2.1.0" };

export interface Neovim {
  path: string;
  release: string;
}

/** `spec` has one package, or several with spaces between them. */
export function fromConda(program: string, spec: string): string | undefined {
  const prefix = join(CACHE, spec.replace(/[= ]/g, "-"));
  const path = join(prefix, "bin", program);
  if (!existsSync(path) && Bun.which("micromamba")) {
    console.error(`Installing ${spec} from conda-forge`);
    const create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"];
    Bun.spawnSync([...create, ...spec.split(" ")], { stderr: "inherit" });
  }
  return existsSync(path) ? path : undefined;
}

export function tool(program: string, condaPackage = program): string | undefined {
  return Bun.which(program) ?? fromConda(program, condaPackage);
}

/** It is kept off PATH, so that the other tests run with whatever means the machine has. */
export const bubblewrapPath = (): string | undefined =>
  process.platform === "linux" ? (process.env.TEST_BWRAP ?? fromConda("bwrap", "bubblewrap")) : undefined;

function describe(path: string | null | undefined): Neovim[] {
  const [, major, minor] =
    (path && /^NVIM v(\d+)\.(\d+)/.exec(Bun.spawnSync([path, "--version"]).stdout.toString())) || [];
  return path && (Number(major) > 0 || Number(minor) >= 11) ? [{ path, release: `${major}.${minor}` }] : [];
}

/** Those in TEST_NVIM; or the one on PATH, and each other supported release that micromamba can install. */
export function neovims(): Neovim[] {
  if (process.env.TEST_NVIM !== undefined) return process.env.TEST_NVIM.split(delimiter).flatMap(describe);
  const own = describe(Bun.which("nvim"));
  const missing = NEOVIM_RELEASES.filter((release) => release !== own[0]?.release);
  return [...own, ...missing.flatMap((release) => describe(fromConda("nvim", `nvim=${release}`)))];
}

export function overseerNvim(): string | undefined {
  const isThere = (folder: string): boolean => existsSync(join(folder, "lua/overseer/init.lua"));
  const given = process.env.OVERSEER_NVIM_PATH;
  if (given) return isThere(given) ? resolve(given) : undefined;
  const data = join(process.env.XDG_DATA_HOME ?? join(homedir(), ".local/share"), "nvim");
  const packs = existsSync(`${data}/site/pack`) ? readdirSync(`${data}/site/pack`) : [];
  const folders = ["lazy", "plugged", ...packs.flatMap((pack) => [`site/pack/${pack}/start`, `site/pack/${pack}/opt`])];
  const installed = folders.map((folder) => join(data, folder, "overseer.nvim"));
  const clone = join(CACHE, "overseer.nvim");
  const found = [...installed, clone].find(isThere);
  if (found || !Bun.which("git")) return found;
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0" };
  Bun.spawnSync(["git", "clone", "--depth=1", "--branch", OVERSEER.tag, OVERSEER.url, clone], { env, timeout: 60_000 });
  return isThere(clone) ? clone : undefined;
}
