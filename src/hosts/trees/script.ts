import { shellWord } from "../../output/shell.ts";
import details from "./details.awk" with { type: "text" };
import files from "./files.awk" with { type: "text" };
import look from "./look.awk" with { type: "text" };
import members from "./members.awk" with { type: "text" };
import signals from "./signals.awk" with { type: "text" };
import table from "./table.awk" with { type: "text" };
import tree from "./tree.sh" with { type: "text" };

const withoutComments = (text: string): string => text.replace(/^ *(?:#.*)?\n/gm, "");

const PROGRAMS = { MEMBERS: table + details + members, LOOK: look, SIGNALS: signals, FILES: files };

/** tree.sh with its awk programs, for `sh -c`. */
export const TREE_SCRIPT: string = [
  ...Object.entries(PROGRAMS).map(([name, text]) => `${name}=${shellWord(withoutComments(text))}`),
  withoutComments(tree),
].join("\n");

/** Starts the script, which is in `env` because `ps` would show an argument for as long as a task runs. */
export const TREE_COMMAND: { words: string[]; env: Record<string, string> } = {
  words: ["/bin/sh", "-c", 'eval "unset OVERSEER_MCP_SCRIPT; $OVERSEER_MCP_SCRIPT"', "overseer-mcp"],
  env: { OVERSEER_MCP_SCRIPT: TREE_SCRIPT },
};
