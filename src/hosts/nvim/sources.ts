import { VERSION } from "../../version.ts";
import { ANSWERS } from "../questions.ts";
import { SCRIPT_RUNNERS } from "../same-command.ts";
import { TREE_COMMAND, TREE_SCRIPT } from "../trees/script.ts";
import boot from "./lua/boot.lua" with { type: "text" };
import api from "./lua/overseer_mcp/api.lua" with { type: "text" };
import blank from "./lua/overseer_mcp/blank.lua" with { type: "text" };
import clients from "./lua/overseer_mcp/clients.lua" with { type: "text" };
import control from "./lua/overseer_mcp/control.lua" with { type: "text" };
import definitions from "./lua/overseer_mcp/definitions.lua" with { type: "text" };
import dependencies from "./lua/overseer_mcp/dependencies.lua" with { type: "text" };
import drain from "./lua/overseer_mcp/drain.lua" with { type: "text" };
import duplicates from "./lua/overseer_mcp/duplicates.lua" with { type: "text" };
import editor from "./lua/overseer_mcp/editor.lua" with { type: "text" };
import input from "./lua/overseer_mcp/input.lua" with { type: "text" };
import journal from "./lua/overseer_mcp/journal.lua" with { type: "text" };
import launch from "./lua/overseer_mcp/launch.lua" with { type: "text" };
import matcher from "./lua/overseer_mcp/matcher.lua" with { type: "text" };
import memory from "./lua/overseer_mcp/memory.lua" with { type: "text" };
import program from "./lua/overseer_mcp/program.lua" with { type: "text" };
import record from "./lua/overseer_mcp/record.lua" with { type: "text" };
import registry from "./lua/overseer_mcp/registry.lua" with { type: "text" };
import scans from "./lua/overseer_mcp/scans.lua" with { type: "text" };
import screen from "./lua/overseer_mcp/screen.lua" with { type: "text" };
import templates from "./lua/overseer_mcp/templates.lua" with { type: "text" };
import terminal from "./lua/overseer_mcp/terminal.lua" with { type: "text" };
import tracking from "./lua/overseer_mcp/tracking.lua" with { type: "text" };
import tree from "./lua/overseer_mcp/tree.lua" with { type: "text" };
import turns from "./lua/overseer_mcp/turns.lua" with { type: "text" };
import user from "./lua/overseer_mcp/user.lua" with { type: "text" };
import workspace from "./lua/overseer_mcp/workspace.lua" with { type: "text" };

const modules = {
  api,
  clients,
  control,
  definitions,
  blank,
  dependencies,
  drain,
  duplicates,
  editor,
  input,
  memory,
  program,
  user,
  workspace,
  journal,
  launch,
  matcher,
  terminal,
  tracking,
  record,
  registry,
  scans,
  screen,
  templates,
  tree,
  turns,
};
const size = Object.values(modules).reduce((sum, source) => sum + source.length, boot.length + TREE_SCRIPT.length);

/** The bridge's name in `package.loaded`. The size tells apart builds of one version. */
export const BRIDGE_KEY = `overseer-mcp@${VERSION}+${size}`;

/** The arguments of the `nvim_exec_lua` that loads the bridge. */
export const LOAD_BRIDGE: unknown[] = [
  boot,
  [BRIDGE_KEY, modules, { tree_command: TREE_COMMAND, script_runners: SCRIPT_RUNNERS, answers: ANSWERS }],
];
