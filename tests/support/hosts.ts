import { describe } from "bun:test";
import { connect } from "./client.ts";
import { NEOVIMS, startEditor } from "./editor.ts";
import { cli, defer, project } from "./system.ts";

export const withNeovim = describe.skipIf(NEOVIMS.length === 0);

export function opener(editorOptions?, kind = "local") {
  /** A project, an editor in it unless the host is local, and a server. */
  return async (files = {}, args = ["overseer"], env = {}) => {
    const dir = project(files);
    const editor = editorOptions && (await startEditor({ ...editorOptions, dir }));
    if (kind === "shared") defer(() => cli(["down"], { cwd: dir }));
    const [command, ...rest] = args;
    const host = editor ? [] : ["--host", kind];
    const another = ({ cwd = dir, env: more = {} } = {}) =>
      connect([command, ...host, ...rest], { cwd, env: { NVIM: editor?.address, ...env, ...more } });
    return { ...(await another()), dir, editor, another };
  };
}

export const openShared = opener(undefined, "shared");

export const HOSTS = ["local", "shared", "nvim"];

/** Defines a suite for each mode of the newest Neovim, and for the first mode of each older one. */
export function eachNeovim(title, suite, modes = ["t"]) {
  for (const nvim of NEOVIMS.length > 0 ? NEOVIMS : [undefined]) {
    for (const mode of nvim === NEOVIMS.at(-1) ? modes : modes.slice(0, 1)) {
      withNeovim(`${title} (Neovim ${nvim?.release ?? ""}, mode ${mode})`, () =>
        suite(opener({ nvim, mode }), { kind: "nvim", nvim, mode }),
      );
    }
  }
}

/** The same, and once for the local and the shared host. */
export function eachHost(title, suite, modes) {
  describe(`${title} (local)`, () => suite(opener(), { kind: "local" }));
  describe(`${title} (shared)`, () => suite(openShared, { kind: "shared" }));
  eachNeovim(title, suite, modes);
}

/**
 * Defines a suite for these hosts, with only the newest Neovim: for what rests on our code, and not on Neovim's jobs
 * and terminals. The judge is the same on all hosts, so its scenarios need one.
 */
export function onHosts(kinds, title, suite) {
  for (const kind of kinds) {
    const editor = kind === "nvim" ? { nvim: NEOVIMS.at(-1), mode: "t" } : undefined;
    (editor ? withNeovim : describe)(`${title} (${kind})`, () => suite(opener(editor, kind), { kind }));
  }
}
