import process from "node:process";
import { text } from "node:stream/consumers";
import * as v from "valibot";
import { endlessCommand } from "../hook/script.ts";
import { editorAddress } from "../hosts/nvim/address.ts";
import { quote } from "../output/budget.ts";
import { EXIT, tell } from "./terminal.ts";

const BLOCK = 2;
const MAX_COMMAND = 100_000;

const Input = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    tool_name: v.optional(v.literal("Bash")),
    tool_input: v.object({ command: v.pipe(v.string(), v.maxLength(MAX_COMMAND)) }),
  }),
);

async function blocked(): Promise<string | undefined> {
  try {
    return endlessCommand(v.parse(Input, await text(process.stdin)).tool_input.command);
  } catch {
    // A hook that cannot read its input must not stand in the way.
    return undefined;
  }
}

/** Claude Code's PreToolUse hook. It never answers "allow", which would skip the user's permission prompt. */
export async function hookCommand(): Promise<number> {
  const command = process.stdin.isTTY ? undefined : await blocked();
  if (command === undefined || editorAddress(undefined) === undefined) return EXIT.ok;
  await tell(
    `${quote(command)} does not exit. Start it with the overseer_run tool instead, with wait_for or wait_port: the user then sees it in Neovim, and overseer_tail reads it.`,
  );
  return BLOCK;
}
