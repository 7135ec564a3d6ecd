import { shellWord } from "../../output/shell.ts";
import details from "./details.awk" with { type: "text" };
import members from "./members.awk" with { type: "text" };
import signals from "./signals.awk" with { type: "text" };
import tree from "./tree.sh" with { type: "text" };

// The script is an argument of the watchdog, which users see in `ps`.
const withoutComments = (text: string): string => text.replace(/^ *(?:#.*)?\n/gm, "");

/** tree.sh with its awk programs, for `sh -c`. */
export const TREE_SCRIPT: string = [
  `MEMBERS=${shellWord(withoutComments(details + members))}`,
  `SIGNALS=${shellWord(withoutComments(details + signals))}`,
  withoutComments(tree),
].join("\n");
