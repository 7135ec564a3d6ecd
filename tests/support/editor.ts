import { spawn } from "node:child_process";
import { join } from "node:path";
import { type Neovim, neovims, overseerNvim } from "../../scripts/toolbox.ts";
import { neovimAt } from "../../src/hosts/nvim/address.ts";
import { BRIDGE_KEY } from "../../src/hosts/nvim/sources.ts";
import { Rpc } from "../../src/hosts/remote/rpc.ts";
import { defer, project, until } from "./system.ts";

export const OVERSEER = overseerNvim();
export const NEOVIMS = OVERSEER ? neovims() : [];

export interface EditorOptions {
  nvim?: Neovim;
  dir?: string;
  /** `t` is where an agent's user sits: typing in a terminal buffer. */
  mode?: "n" | "t";
  address?: string;
  /** A file to use instead of the init.lua that sets up overseer.nvim. */
  init?: string;
}

export type Editor = Awaited<ReturnType<typeof startEditor>>;

/** A clean Neovim with a UI attached. At the end of the test it must have shown no error. */
export async function startEditor(options: EditorOptions = {}) {
  const home = project();
  const { nvim = NEOVIMS.at(-1), dir = project(), mode = "t", address = join(home, "socket") } = options;
  const folders = { XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home, XDG_CACHE_HOME: home };
  const init = options.init ?? join(import.meta.dir, "init.lua");
  const child = spawn(nvim?.path ?? "nvim", ["--headless", "-i", "NONE", "-u", init, "--listen", address], {
    cwd: dir,
    env: { ...process.env, ...folders, OVERSEER_NVIM_PATH: OVERSEER },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let lastWords = "";
  child.stderr.on("data", (chunk) => {
    lastWords = (lastWords + chunk).slice(-2000);
  });
  const exited = new Promise((resolve) => child.on("exit", resolve));
  let killed = false;
  const kill = (signal: NodeJS.Signals = "SIGKILL"): Promise<unknown> => {
    killed = true;
    child.kill(signal);
    return exited;
  };
  defer(kill);
  const rpc = await until(() => Rpc.open(neovimAt(address), { notification() {}, closed() {} }).catch(() => undefined));
  // biome-ignore lint/suspicious/noExplicitAny: the Lua decides.
  const lua = (code: string, ...args: unknown[]): Promise<any> => rpc.request("nvim_exec_lua", [code, args]);
  const keys = (text: string): Promise<unknown> => rpc.request("nvim_input", [text]);
  const state = () => rpc.request("nvim_get_mode", []) as Promise<{ mode: string; blocking: boolean }>;
  const setMode = async (wanted: "n" | "t"): Promise<void> => {
    await keys(wanted === "t" ? "<C-\\><C-n>:terminal cat<CR>i" : "<C-\\><C-n>:enew<CR>");
    await until(async () => (await state()).mode === wanted);
  };
  await rpc.request("nvim_ui_attach", [120, 40, { ext_linegrid: true }]);
  await setMode(mode);
  defer(async () => {
    if (killed) return;
    const end = child.signalCode ?? child.exitCode;
    if (end !== null) throw new Error(`The editor has ended with ${end}. ${lastWords}`);
    await keys("<C-\\><C-n>");
    const error = await lua("return vim.v.errmsg");
    if (error) throw new Error(`The editor showed an error: ${error}`);
  });
  return {
    address,
    dir,
    pid: child.pid ?? 0,
    lua,
    keys,
    state,
    setMode,
    kill,
    /** Starts a task as the user would, and returns its id. */
    userTask: (definition: object): Promise<number> =>
      lua("local task = require('overseer').new_task(...) task:start() return task.id", definition),
    /** Runs one of the task list's actions. */
    action: (id: number, name: string): Promise<void> =>
      lua("local id, name = ... require('overseer').run_action(require('overseer.task_list').get(id), name)", id, name),
    tasks: (): Promise<{ id: number; name: string; status: string }[]> =>
      lua(`return vim.tbl_map(function(task) return { id = task.id, name = task.name, status = task.status } end,
        require('overseer').list_tasks({ include_ephemeral = true }))`),
    usage: (): Promise<{ journals: number; subscriptions: number }> =>
      lua("return package.loaded[...].usage()", BRIDGE_KEY),
  };
}

/** Opens a task's gate, and reads its output so slowly that its terminal is full when it exits. */
export async function readSlowly(editor: Editor, id: number, gate: string): Promise<void> {
  const code = `local id, gate = ...
    local task = require("overseer.task_list").get(id)
    task:subscribe("on_output", function() vim.uv.sleep(30) end)
    io.open(gate, "w"):close()
    vim.wait(30000, function() return task:is_complete() end)`;
  await editor.lua(code, id, gate);
}
