import { join } from "node:path";
import { type Command, type DoubleQuotedChild, parse, type SyntaxNode, type WordPart } from "unbash";

export interface ShellCommand {
  words: string[];
  /** Where `cd` has led by then, from where the shell began. */
  dir: string;
  /** Its failure is thrown away, as by `|| true`. */
  muted: boolean;
}

const isNode = (value: unknown): value is SyntaxNode => typeof value === "object" && value !== null && "type" in value;

function wordsOf({ name, args }: Command): string[] {
  return name ? [name.value, ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))] : [];
}

function substitutions(parts: readonly (WordPart | DoubleQuotedChild)[] = []): SyntaxNode[] {
  return parts.flatMap((part) => {
    if (part.type === "DoubleQuoted") return substitutions(part.parts);
    return part.type === "CommandExpansion" && part.script ? [part.script] : [];
  });
}

function alwaysPasses(node: SyntaxNode | undefined): boolean {
  return node?.type === "Command" && /^(?:true|:|exit 0|echo(?: .*)?)$/s.test(wordsOf(node).join(" "));
}

function visit(node: SyntaxNode, shell: { dir: string }, muted: boolean): ShellCommand[] {
  if (node.type === "Word") return substitutions(node.parts).flatMap((inner) => visit(inner, { ...shell }, muted));
  const within = node.type === "Subshell" ? { ...shell } : shell;
  const mutes = node.type === "AndOr" && node.operators.at(-1) === "||" && alwaysPasses(node.commands.at(-1));
  const parts = node.type === "Command" ? [...node.prefix, ...node.suffix] : Object.values(node).flat();
  const inner = parts.filter(isNode).flatMap((part) => visit(part, within, muted || mutes));
  const words = node.type === "Command" ? wordsOf(node) : [];
  if (words[0] === "cd") shell.dir = join(shell.dir, words[1] ?? ".");
  return words.length > 0 ? [...inner, { words, dir: shell.dir, muted }] : inner;
}

/** Every command of a shell script, on whichever branch it is. */
export function shellCommands(source: string): ShellCommand[] {
  return visit(parse(source), { dir: "." }, false);
}
