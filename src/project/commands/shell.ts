// The commands of a shell script, and whose failure reaches the script's exit code.

import { join } from "node:path";
import {
  type AndOr,
  type Command,
  type DoubleQuotedChild,
  type If,
  parse,
  type Statement,
  type SyntaxNode,
  type WordPart,
} from "unbash";

export interface ShellCommand {
  words: string[];
  /** Where `cd` has led by then, from where the shell began. */
  dir: string;
  /** Its failure is thrown away, as by `|| true`, a pipe, or a later command without `set -e`. */
  muted: boolean;
}

/** What a command can change for those after it. */
interface Shell {
  dir: string;
  errexit: boolean;
  pipefail: boolean;
}

/** The ways by which a failure in some place of a script can still reach its exit code. */
interface Ways {
  /** As the status of what it is the last command of. */
  status: boolean;
  /** By ending the shell, under `set -e`. */
  errexit: boolean;
  /** By an `exit` that it leads to. */
  exit: boolean;
}

const ALWAYS_PASSES = /^(?:true|:|(?:exit|return) 0|(?:echo|printf|cat|rm)(?: .*)?)$/s;

const isNode = (value: unknown): value is SyntaxNode => typeof value === "object" && value !== null && "type" in value;

function wordsOf({ name, args }: Command): string[] {
  return name ? [name.value, ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))] : [];
}

function partsOf(node: SyntaxNode): SyntaxNode[] {
  if (node.type === "Word") return [];
  return (node.type === "Command" ? [...node.prefix, ...node.suffix] : Object.values(node).flat()).filter(isNode);
}

const commandsIn = (node: SyntaxNode): Command[] =>
  node.type === "Command" ? [node] : partsOf(node).flatMap(commandsIn);

/** Whether a branch only prints or tidies up. Any other may exit, or note the failure for later. */
const ignoresFailure = (branch: SyntaxNode): boolean =>
  commandsIn(branch).every((command) => ALWAYS_PASSES.test(wordsOf(command).join(" ")));

function substitutions(parts: readonly (WordPart | DoubleQuotedChild)[] = []): SyntaxNode[] {
  return parts.flatMap((part) => {
    if (part.type === "DoubleQuoted") return substitutions(part.parts);
    return part.type === "CommandExpansion" && part.script ? [part.script] : [];
  });
}

/** Takes the options of `set`, or those that a shell is started with. */
function setOptions(shell: Shell, args: string[]): void {
  for (const [index, arg] of args.entries()) {
    if (/^[-+][a-z]*e[a-z]*$/i.test(arg) && arg.includes("e")) shell.errexit = arg.startsWith("-");
    if (arg === "errexit" || arg === "pipefail") shell[arg] = args[index - 1]?.startsWith("-") ?? false;
  }
}

class Reader {
  readonly commands: ShellCommand[] = [];
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  visit(node: SyntaxNode, shell: Shell, ways: Ways): void {
    const each = (nodes: readonly SyntaxNode[], within: Shell, inner: Ways): void => {
      for (const part of nodes) this.visit(part, within, inner);
    };
    const byExit = { ...ways, status: ways.exit };
    if (node.type === "Script" || node.type === "CompoundList") this.#list(node.commands, shell, ways);
    else if (node.type === "AndOr") this.#andOr(node, shell, ways);
    else if (node.type === "If") this.#if(node, shell, ways);
    else if (node.type === "Command") this.#command(node, shell, ways);
    // What is done with the output is not followed, so all that makes it counts.
    else if (node.type === "Word")
      each(substitutions(node.parts), { ...shell, errexit: true, pipefail: true }, { ...byExit, errexit: ways.exit });
    else if (node.type === "Pipeline") {
      const isKept = shell.pipefail || /\bPIPESTATUS\b/.test(this.#source);
      each(node.commands.slice(0, -1), { ...shell }, isKept ? ways : { status: false, errexit: false, exit: false });
      each(node.commands.slice(-1), shell, ways);
    } else if (node.type === "Subshell") {
      const isHeeded = ways.status || (ways.errexit && shell.errexit);
      this.visit(node.body, { ...shell }, { status: isHeeded, errexit: isHeeded, exit: isHeeded });
    }
    // Only a loop's last turn gives its status, and a function may be called from anywhere.
    else if (node.type === "For" || node.type === "While") each(partsOf(node), shell, { ...ways, status: false });
    else each(partsOf(node), shell, node.type === "Function" ? byExit : ways);
  }

  #command(node: Command, shell: Shell, ways: Ways): void {
    for (const part of partsOf(node)) this.visit(part, shell, ways);
    const words = wordsOf(node);
    if (words[0] === "cd") shell.dir = join(shell.dir, words[1] ?? ".");
    if (words[0] === "set") setOptions(shell, words);
    if (words[0] === "trap" && words.includes("ERR")) shell.errexit = true;
    const isHeeded = ways.status || (ways.errexit && shell.errexit) || (ways.exit && words[0] === "exec");
    if (words.length > 0) this.commands.push({ words, dir: shell.dir, muted: !isHeeded });
  }

  #list(statements: readonly Statement[], shell: Shell, ways: Ways): void {
    for (const [index, { command, background }] of statements.entries()) {
      const next = statements[index + 1];
      if (background) {
        const isAwaited = ways.exit && /\bwait +[-"$%]/.test(this.#source);
        this.visit(command, { ...shell }, { status: isAwaited, errexit: isAwaited, exit: isAwaited });
      } else this.visit(command, shell, next ? { ...ways, status: ways.exit && this.#takesStatus(next) } : ways);
    }
  }

  /** Whether a statement does more with the status of the one before than to print it. */
  #takesStatus(statement: Statement): boolean {
    const text = this.#source.slice(statement.pos, statement.end);
    return /\$\{?(?:\?|PIPESTATUS)|^(?:exit|return)\W*$/.test(text) && !ignoresFailure(statement);
  }

  #andOr({ commands, operators }: AndOr, shell: Shell, ways: Ways): void {
    for (const [index, command] of commands.entries()) {
      const handlers = commands.filter((_, at) => at > index && operators[at - 1] === "||");
      const endsShell = handlers[0] && commandsIn(handlers[0]).some(({ name }) => name?.value === "exit");
      const isIgnored = (endsShell ? handlers.slice(0, 1) : handlers).some(ignoresFailure);
      // `set -e` holds for the last command alone.
      const before = { status: handlers.length > 0 ? ways.exit : ways.status, errexit: false, exit: ways.exit };
      if (isIgnored) this.visit(command, shell, { status: false, errexit: false, exit: false });
      else this.visit(command, shell, index < operators.length ? before : ways);
    }
  }

  #if(node: If, shell: Shell, ways: Ways): void {
    const branches = partsOf(node).filter((part) => part !== node.clause);
    const isHeeded = ways.exit && !branches.every(ignoresFailure);
    this.visit(node.clause, shell, { ...ways, status: isHeeded, errexit: false });
    for (const branch of branches) this.visit(branch, shell, ways);
  }
}

/** Every command of a shell script, on whichever branch it is. `options` are those that the shell is started with. */
export function shellCommands(source: string, options: string[] = []): ShellCommand[] {
  const script = parse(source);
  const shell = { dir: ".", errexit: false, pipefail: false };
  setOptions(shell, [...options, ...(script.shebang?.split(/\s+/) ?? [])]);
  const reader = new Reader(source);
  reader.visit(script, shell, { status: true, errexit: true, exit: true });
  return reader.commands;
}
