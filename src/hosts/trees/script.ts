import { shellWord } from "../../output/shell.ts";
import details from "./details.awk" with { type: "text" };
import files from "./files.awk" with { type: "text" };
import look from "./look.awk" with { type: "text" };
import members from "./members.awk" with { type: "text" };
import signals from "./signals.awk" with { type: "text" };
import table from "./table.awk" with { type: "text" };
import tree from "./tree.sh" with { type: "text" };

// The script is an argument of the watchdog, which users see in `ps`.
const withoutComments = (text: string): string => text.replace(/^ *(?:#.*)?\n/gm, "");

const PROGRAMS = { MEMBERS: table + details + members, LOOK: look, SIGNALS: signals, FILES: files };

/** tree.sh with its awk programs, for `sh -c`. */
export const TREE_SCRIPT: string = [
  ...Object.entries(PROGRAMS).map(([name, text]) => `${name}=${shellWord(withoutComments(text))}`),
  withoutComments(tree),
].join("\n");
