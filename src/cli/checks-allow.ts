// The command that widens a check, and what the user is told of confinement.

import process from "node:process";
import { type Check, setAllowed } from "../checks/config.ts";
import { parseAllowed } from "../checks/confine/allow.ts";
import { type Choice, chooseMeans, describeChoice } from "../checks/confine/choose.ts";
import { refreshCheckers } from "../daemon/client.ts";
import { checkoutFor } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { shellLine } from "../output/shell.ts";
import { variablesOf } from "../tasks/environment.ts";
import type { ShellFlags } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

export type AllowFlags = { allow?: string[] };

export const meansHere = (top: string): Promise<Choice> => chooseMeans(variablesOf(process.env), top);

const isUnconfined = ({ allow }: Pick<Check, "allow">): boolean => allow?.includes("all") === true;

/** The fields of a check's row. */
export const confinementJson = (check: Pick<Check, "allow">, { means }: Choice): object => ({
  allow: check.allow ?? [],
  confined: isUnconfined(check) ? null : (means?.name ?? null),
});

/** What the user agrees to by turning these on. */
export function consentTo(checks: Check[], choice: Choice): string[] {
  const confined = [
    "Confined, they cannot read your credentials, change uncommitted work or reach the network, unless you allow it.",
    describeChoice(choice),
  ];
  return [
    "These commands will run this checkout's code as you, outside your client's sandbox, after an agent's edits.",
    "They do so in every worktree and on any branch that is checked out, a stranger's pull request too.",
    ...(checks.every(isUnconfined) ? [] : choice.means ? confined : [describeChoice(choice)]),
    ...checks.filter(isUnconfined).map(({ name }) => `${name} is not confined, and has all your rights.`),
    "`overseer-mcp checks off` ends that.",
  ];
}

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
  const confined = allow.length > 0 ? `confined, and is also allowed: ${oneLine(shellLine(allow))}` : "confined";
  await (flags.json
    ? print([JSON.stringify({ name, allow })])
    : tell(`${name} runs ${isUnconfined({ allow }) ? "unconfined, with all your rights" : confined}.`));
  return EXIT.ok;
}
