// The command that widens a check, and what the user is told of confinement.

import process from "node:process";
import { setAllowed } from "../checks/config.ts";
import { parseAllowed } from "../checks/confine/allow.ts";
import { refreshCheckers } from "../daemon/client.ts";
import { checkoutFor } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { shellLine } from "../output/shell.ts";
import type { ShellFlags } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

export type AllowFlags = { allow?: string[] };

/** The words to store for those of `--allow`. */
export function allowedIn(words: string[] = [], top: string): string[] | undefined {
  if (words.includes("none") && words.length > 1) throw new UserError("Give none by itself: it takes all back.");
  const parsed = words.filter((word) => word !== "none").map((word) => parseAllowed(word, process.cwd(), top));
  return parsed.length > 0 ? [...new Set(parsed)] : undefined;
}

export async function checksAllowCommand(name: string, words: string[], flags: ShellFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const more = allowedIn(words, top);
  const allow = await setAllowed(top, name, (old) => (more ? [...old, ...more] : []));
  await refreshCheckers(top);
  const confined = allow.length > 0 ? `confined, but for: ${oneLine(shellLine(allow))}` : "confined";
  await (flags.json
    ? print([JSON.stringify({ name, allow })])
    : tell(`${name} runs ${allow.includes("all") ? "unconfined, with all your rights" : confined}.`));
  return EXIT.ok;
}
