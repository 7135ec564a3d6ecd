import { describe } from "bun:test";
import { CTIME_LAG_MS } from "../../src/edits/files.ts";
import { connect } from "./client.ts";
import { NEOVIMS } from "./editor.ts";
import { opener, openShared, withNeovim } from "./hosts.ts";
import { cli, git, npmBin, until, write } from "./system.ts";

export const TSC = { cmd: [npmBin("tsc"), "--watch"], name: "tsc", wait_for: "Watching", timeout_ms: 60_000 };
// Reading the default libraries would be most of a build.
export const TSCONFIG = { "tsconfig.json": '{ "compilerOptions": { "noEmit": true, "types": [], "lib": ["es5"] } }' };
export const TYPESCRIPT = { ...TSCONFIG, "a.ts": "export const a: number = 1;\n" };
export const DONE = { timeout_ms: 30_000 };
export const wrong = (name) => `export const ${name}: number = "1";\n`;

export function commit(dir) {
  git(dir, "init", "-b", "main");
  git(dir, "add", ".");
  git(dir, "commit", "--allow-empty", "-m", "files");
}

/** A server in a git checkout that has these files committed. */
export async function openRepository(files = {}, open = openShared, env = {}) {
  const s = await open(files, ["overseer"], env);
  commit(s.dir);
  const shell = async (...args) => {
    const result = await cli(args, { cwd: s.dir, env: { NVIM: s.editor?.address, ...env } });
    // A file's time lags the clock, so one that is written at once could be dated before a run that has just ended.
    await Bun.sleep(CTIME_LAG_MS);
    return result;
  };
  return {
    ...s,
    shell,
    serve: ([server, ...args]) =>
      connect([server, "--host", "nvim,shared", ...args], { cwd: s.dir, env: { NVIM: s.editor?.address, ...env } }),
    check: async (...args) => JSON.parse((await shell("check", "--json", ...args)).stdout),
    /** Writes files as the user, and waits for the newest task to print this again. */
    async save(changes, printed = "Watching") {
      const { total } = await s.tail();
      write(s.dir, changes);
      await until(async () => (await s.tail({ since: total, wait_for: printed })).waited === "matched");
    },
  };
}

/** Defines a suite for the shared host, and for the newest Neovim. */
export function sharedAndNeovim(title, suite) {
  describe(`${title} (shared)`, () => suite((files, env) => openRepository(files, openShared, env)));
  withNeovim(`${title} (Neovim)`, () =>
    suite((files, env) => openRepository(files, opener({ nvim: NEOVIMS.at(-1), mode: "t" }), env)),
  );
}
