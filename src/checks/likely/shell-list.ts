import { type AndOr, type PipelineNode, parse, type Word } from "unbash";
import { shellLine } from "../../output/shell.ts";

/** A word of a command: as the shell is given it, and without its quotes. */
export type ShellWord = Pick<Word, "text" | "value">;

export const quoted = (value: string): ShellWord => ({ text: shellLine([value]), value });
export const valuesOfWords = (words: ShellWord[]): string[] => words.map(({ value }) => value);

function commandsOf(node: PipelineNode | AndOr): (ShellWord[] | undefined)[] {
  if (node.type === "AndOr") return node.operators.includes("||") ? [undefined] : node.commands.flatMap(commandsOf);
  if (node.type !== "Command" || !node.name || node.redirects.length > 0) return [undefined];
  const variables = node.prefix.flatMap((one) =>
    one.type === "Assignment" ? { text: one.text, value: one.text } : [],
  );
  const args = node.args.map((arg) => ({ text: arg.text, value: arg.type === "Word" ? arg.value : arg.text }));
  return [[...(variables.length > 0 ? [quoted("env"), ...variables] : []), node.name, ...args]];
}

/**
 * The commands of `a && b && c`, where `X=1 a` becomes `env X=1 a`. Undefined for any other script: after a branch,
 * a pipe or an expansion, a command may not mean by itself what it means there.
 */
export function shellList(source: string): ShellWord[][] | undefined {
  const { commands: statements, errors = [] } = parse(source);
  const [statement] = statements;
  if (!statement || statements.length > 1 || statement.background || errors.length > 0) return undefined;
  const commands = /[$`]/.test(source) ? [undefined] : commandsOf(statement.command);
  return commands.every((words) => words !== undefined) ? commands : undefined;
}
