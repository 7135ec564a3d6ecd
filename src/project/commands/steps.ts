import { shellWord } from "../../output/shell.ts";
import type { Call, Ecosystem, Script } from "../ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Folder } from "../folder.ts";
import { shellCommands } from "./shell.ts";
import { programName, wrapped } from "./wrappers.ts";

const MAX_COMMANDS = 5000;
const MAX_NESTING = 50;

/** A program that a command comes down to, once scripts and wrappers are looked through. */
export interface Step {
  /** The first is the program's bare name. */
  words: string[];
  folder: Folder;
  /** It surely runs, and its failure is not thrown away. */
  counts: boolean;
  /** Its failure cannot reach the command's exit code. */
  muted: boolean;
  /** The wrappers, runners and scripts that lead to it, the outermost first. */
  via: (string | Script)[];
  /** The text of the command and of those scripts, which may set variables for it. */
  sources: string[];
}

export const scriptsOf = ({ via }: Step): Script[] => via.filter((one) => typeof one !== "string");

interface Place extends Omit<Step, "words"> {
  nesting: number;
}

/** The options with which a linter exits with 0 whatever it finds. */
const ALWAYS_ZERO = / --(?:exit-zero|(?:issues-)?exit-code[= ]0) /;
const SHELL = /^(?:ba|z|da)?sh$/;

class Walk {
  readonly steps: Step[] = [];

  readonly #seen = new Set<string>();
  #commands = 0;

  command([path = "", ...args]: string[], outer: Place): void {
    const place = { ...outer, via: [...outer.via, programName(path)], nesting: outer.nesting + 1 };
    this.#count(place);
    const words = [programName(path), ...args];
    const inner = wrapped(words);
    if (inner) this.command(inner, place);
    else if (!this.#scripts(words, place) && !this.#shellFile([path, ...args], place)) {
      const { folder, counts, via, sources } = outer;
      const muted = outer.muted || ALWAYS_ZERO.test(`${words.join(" ")} `);
      this.steps.push({ words, folder, counts: counts && !muted, muted, via, sources });
    }
  }

  #count({ nesting }: Place): void {
    if (++this.#commands > MAX_COMMANDS) throw new Error(`it runs over ${MAX_COMMANDS} commands, which is the limit`);
    if (nesting > MAX_NESTING) throw new Error(`its calls go over ${MAX_NESTING} deep, which is the limit`);
  }

  #isNew(...key: unknown[]): boolean {
    const text = JSON.stringify(key);
    return !this.#seen.has(text) && Boolean(this.#seen.add(text));
  }

  #shell(source: string, place: Place, options?: string[]): void {
    const sources = [...place.sources, source];
    for (const { words, dir, muted } of shellCommands(source, options)) {
      const folder = place.folder.at(dir) ?? place.folder;
      this.command(words, { ...place, folder, sources, counts: place.counts && !muted, muted: place.muted || muted });
    }
  }

  /** Whether the command runs scripts that are known. */
  #scripts(words: string[], place: Place): boolean {
    for (const ecosystem of ECOSYSTEMS) {
      const calls = ecosystem.calls?.(words, place.folder) ?? [];
      const known = calls.filter((call) => this.#call(ecosystem, call, place));
      const others = ecosystem.launches?.(words, place.folder, known.length > 0) ?? [];
      for (const { source, folder } of others) this.#shell(source, { ...place, folder });
      if (known.length + others.length > 0) return true;
    }
    return false;
  }

  #call(ecosystem: Ecosystem, { folder, name, args = [], doubtful }: Call, outer: Place): boolean {
    const script = ecosystem.scripts?.(folder).get(name);
    if (!script) return false;
    const place = {
      folder,
      counts: outer.counts && !doubtful,
      muted: outer.muted,
      via: [...outer.via, script],
      sources: outer.sources,
      nesting: outer.nesting + 1,
    };
    if (!this.#isNew(ecosystem.name, folder.dir, name, args, place.counts, place.muted)) return true;
    this.#count(place);
    // The name says what its commands may not.
    if (/^(?:deploy|publish)\b/.test(name))
      this.steps.push({ words: [name], folder, counts: false, muted: false, via: outer.via, sources: [] });
    for (const needed of script.needs()) this.#call(ecosystem, { folder, name: needed }, place);
    for (const source of script.shell())
      this.#shell([source, ...args.map(shellWord)].join(" "), place, script.shellOptions);
    return true;
  }

  /** Whether the command runs a shell on source that can be read. */
  #shellFile([path = "", ...args]: string[], place: Place): boolean {
    const isShell = SHELL.test(programName(path));
    const operand = isShell ? args.find((arg) => !/^[-+]|^(?:pipefail|errexit|nounset)$/.test(arg)) : path;
    if (operand === undefined) return false;
    const options = isShell ? args.slice(0, args.indexOf(operand)) : [];
    if (options.some((arg) => /^-[a-z]*c[a-z]*$/.test(arg))) {
      this.#shell(operand, place, options);
      return true;
    }
    const isScript = isShell || operand.endsWith(".sh") || /^(?:\.\/)?scripts?\/[\w-]+$/.test(operand);
    const source = isScript && place.folder.at(operand) ? place.folder.text(operand) : undefined;
    if (source === undefined || /^#!(?!.*sh\b)/.test(source)) return false;
    // Arguments choose among its branches. With any, the call itself is the step that counts.
    const runsWhole = isShell ? args.at(-1) === operand : args.length === 0;
    const counts = place.counts && runsWhole;
    if (this.#isNew(place.folder.dir, operand, counts, place.muted)) this.#shell(source, { ...place, counts }, options);
    return runsWhole;
  }
}

/** Throws if there is too much to look through. */
export function stepsOf(cmd: string[], folder: Folder): Step[] {
  const walk = new Walk();
  walk.command(cmd, { folder, counts: true, muted: false, via: [], sources: [cmd.join(" ")], nesting: 0 });
  return walk.steps;
}
