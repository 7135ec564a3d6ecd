// The files that a run must leave as they are, and what is said if it has not.

import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { mayBeAgents } from "../blame/authors.ts";
import type { Ledger } from "../blame/model.ts";
import { differencesIn } from "../edits/content.ts";
import { ABSENT } from "../edits/files.ts";
import type { TreeState } from "../edits/working-tree.ts";
import { listSome, quote } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import type { Check } from "./config.ts";
import { allowedBy, mayWrite } from "./confine/allow.ts";
import type { Aftermath } from "./confine/confine.ts";
import { Copies, type Uncommitted } from "./confine/copies.ts";
import { TOOL_OUTPUT } from "./confine/places.ts";
import { allowing } from "./confine/ruling.ts";
import { historyOf, type Results } from "./history.ts";

/** The first bytes of a compiled program: ELF and Mach-O. */
const PROGRAM_MAGIC = ["7f454c46", "cffaedfe", "cafebabe"];

/** A run has changed source files, or has tried to. */
export interface Rewrite {
  check: string;
  at: number;
  paths: string[];
  note: string;
  cure: string;
  /** Nothing has changed. */
  isPrevented?: boolean;
  /** It may as well have been a save, and nothing is lost. So only the user is told, and the check runs again. */
  isSlight?: boolean;
}

export const names = (paths: string[]): string => listSome(paths.map(quote), 3);

function isProgram(path: string): boolean {
  try {
    const [file, head] = [openSync(path, "r"), Buffer.alloc(4)];
    readSync(file, head);
    closeSync(file);
    return PROGRAM_MAGIC.includes(head.toString("hex"));
  } catch {
    return false;
  }
}

export class Safeguard {
  readonly #home: string;
  readonly #check: Check;
  readonly #before: TreeState;
  readonly #isOpened: (path: string) => boolean;
  /** Untracked files that are a tool's, and nobody's work. */
  readonly #outputs = new Set<string>();
  readonly #files: Uncommitted[] = [];
  #copies: Copies | undefined;
  /** The uncommitted files, but for those that the check is known to write anew as they were. */
  readonly toShield: string[];
  /** The files that checks are known to write. */
  readonly written: string[];

  constructor(home: string, check: Check, before: TreeState, results: Results) {
    [this.#home, this.#check, this.#before] = [home, check, before];
    const allowed = allowedBy(check.allow ?? [], home);
    this.#isOpened = (path) => mayWrite(allowed, `${home}/${path}`);
    const known = new Set([
      ...results.outputs.map(([path]) => path),
      ...results.histories.flatMap(({ wrote }) => wrote),
    ]);
    const isOutput = (path: string, content: string): boolean =>
      known.has(path) || TOOL_OUTPUT.test(path) || (content.startsWith("100755") && isProgram(join(home, path)));
    for (const { path, after: content, isUntracked } of differencesIn(before)) {
      if (before.named.has(path) || (isUntracked && isOutput(path, content))) this.#outputs.add(path);
      else if (content !== ABSENT && !this.#isOpened(path)) this.#files.push({ path, content });
    }
    const touches = new Set(historyOf(results, check).touches);
    this.written = [...known, ...touches, ...this.#outputs];
    this.toShield = this.#files.flatMap(({ path }) => (touches.has(path) ? [] : path));
  }

  /** It throws if a file that the run could change can have no copy. */
  async keepCopies(isShielded: boolean): Promise<void> {
    const shielded = new Set(isShielded ? this.toShield : []);
    const [spare, needed] = [true, false].map((is) => this.#files.filter(({ path }) => shielded.has(path) === is));
    this.#copies = await Copies.of(this.#home, needed ?? [], spare ?? []);
  }

  /** Those of some edited files that were source, and hold something else now. */
  #altered(after: TreeState, edited: string[]): string[] {
    const byPath = (tree: TreeState) => new Map(differencesIn(tree).map((file) => [file.path, file]));
    const [was, is] = [byPath(this.#before), byPath(after)];
    return edited.filter((path) => {
      const [old, now] = [was.get(path), is.get(path)];
      const isSource = old ? !this.#outputs.has(path) : now?.before !== ABSENT;
      return isSource && !this.#isOpened(path) && (old?.after ?? now?.before) !== (now?.after ?? old?.before);
    });
  }

  rewriteBy({ tried, wrote }: Aftermath, after: TreeState, ledger: Ledger, isOn: boolean): Rewrite | undefined {
    const { name, allow } = this.#check;
    const since = this.#before.lookedAt;
    const edits = new Map(ledger.edits.flatMap((edit) => (edit.time > since ? [[edit.path, edit] as const] : [])));
    const agents = new Set([...edits.values()].flatMap((edit) => (mayBeAgents(ledger, edit, since) ? edit.path : [])));
    const changed = this.#altered(after, [...edits.keys()]).filter((path) => wrote(path) ?? !agents.has(path));
    const paths = changed.length > 0 ? changed : tried;
    if (paths.length === 0) return undefined;
    const words = paths.map((path) => `write:${path}`);
    const lifting = isOn ? allowing(name, words) : `the user can give \`${shellLine(["--allow", words[0] ?? ""])}\``;
    const common = { check: name, at: Date.now(), paths };
    const cure = `A check must only read the source. If it has to write there, have git ignore that, or ${lifting}.`;
    if (changed.length === 0)
      return {
        ...common,
        cure,
        isPrevented: true,
        note: `It would have rewritten ${names(tried)}, and was not allowed to.`,
      };
    const kept = this.#copies?.handOver(changed);
    const isSure = changed.some(wrote);
    const what = isSure ? `It rewrote ${names(changed)}` : `It rewrote ${names(changed)}, unless that was a save`;
    const back = kept
      ? `\`${shellLine(["cp", "-R", `${kept}/.`, this.#home])}\` brings back the uncommitted content from before.`
      : "That has not been undone, and `git diff` shows it.";
    return { ...common, cure, note: `${what}. ${back}`, isSlight: !isSure && !kept && !allow?.includes("all") };
  }
}
