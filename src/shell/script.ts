import { type AndOr, type Command, type PipelineNode, parse, type Statement } from "unbash";
import { isEndless } from "./endless.ts";

// Any other reader in a pipeline, such as `head`, may end it.
const READS_TO_THE_END = /^(?:cat|tee|tail)$/;
// A script that can end what it started, or that sets CI and so turns watch modes off.
const MAY_END = /\b(?:p?kill|killall|trap)\b|\bCI=/;

export function wordsOf({ name, args }: Command): string[] {
  return name ? [name.value, ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))] : [];
}

function commands(node: Statement | PipelineNode | AndOr): Command[] {
  switch (node.type) {
    case "Command":
      return [node];
    case "Statement":
    case "Redirected":
      return commands(node.command);
    case "AndOr":
      return node.commands.flatMap(commands);
    case "Subshell":
    case "BraceGroup":
      return node.body.commands.flatMap(commands);
    case "Pipeline": {
      const [first, ...readers] = node.commands;
      const patient = readers.every(
        (reader) => reader.type === "Command" && READS_TO_THE_END.test(reader.name?.value ?? ""),
      );
      return first && patient ? commands(first) : [];
    }
    default:
      return [];
  }
}

/** The text of the first command in a shell script that is sure to run on and on. */
export function endlessCommand(source: string): string | undefined {
  const script = parse(source);
  if (script.errors?.length || MAY_END.test(source)) return undefined;
  const found = script.commands.flatMap(commands).find((command) => {
    const words = wordsOf(command);
    // An expansion may turn into any flag.
    return words.length > 0 && !words.slice(1).some((word) => /^[$`]/.test(word)) && isEndless(words);
  });
  return found && source.slice(found.pos, found.end);
}

const TESTS =
  /\b(?:vitest|jest|mocha|pytest|unittest|gotestsum)\b(?![.-])|\b(?:npm|pnpm|yarn|bun|node|go|cargo|mvnw?|make|just|turbo|manage\.py)\b[^|;&\n]{0,200}[ -]test\b(?![./])/;

/** Whether a script seems to run some tests. */
export const runsTests = (source: string): boolean => TESTS.test(source);

/** The one program that a script runs, after a `cd` and with its output passed on by a pager such as `tail`. */
export function plainCommand(source: string): { cmd: string[]; dir: string; isPiped: boolean } | undefined {
  const {
    commands: [statement, another],
    errors,
  } = parse(source);
  if (!statement || another || errors?.length || statement.background) return undefined;
  const node = statement.command;
  const isChain = node.type === "AndOr" && node.operators.join() === "&&";
  const [first, last] = isChain ? node.commands : [undefined, node];
  const [verb, dir = ".", ...rest] = first?.type === "Command" ? wordsOf(first) : [];
  if (!last || last.type === "AndOr" || (first && (verb !== "cd" || rest.length > 0))) return undefined;
  const [program] = last.type === "Command" || last.type === "Pipeline" ? commands(last) : [];
  // A variable may change what runs. A check has this one too.
  if (!program?.prefix.every((word) => word.type === "Assignment" && word.name === "CI")) return undefined;
  return { cmd: wordsOf(program), dir, isPiped: last.type === "Pipeline" };
}

const MAX_NAMES = 30;

/** Whether a script seems to leave something running. */
export function runsInBackground(source: string): boolean {
  return /(?:^|[^&>|<])&[ \t]*(?:$|[\n;)]|disown\b)|\b(?:nohup|setsid) /.test(source) && !/\bwait\b/.test(source);
}

/** The first words of a script that look like the name of a file. */
export function fileNamesIn(source: string): string[] {
  const words = source.split(/[^\p{L}\p{N}_.@+-]+/u).filter((word) => /\.[A-Za-z]\w{0,9}$/.test(word.slice(-12)));
  return [...new Set(words)].slice(0, MAX_NAMES);
}

/** The first paths in a script that lead into installed packages. */
export function packagePathsIn(source: string): string[] {
  const paths = source.split(/[\s"'<>|;&=()]+/).filter((word) => /\b(?:node_modules|site-packages)\/./.test(word));
  return [...new Set(paths)].slice(0, MAX_NAMES);
}
