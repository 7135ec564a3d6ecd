import process from "node:process";
import { worktreesOf } from "../checkout.ts";
import { adjust } from "../checks/adjust.ts";
import type { When } from "../checks/plan.ts";
import { definitionOf } from "../checks/saved/format.ts";
import { refreshCheckers } from "../daemon/client.ts";
import { checkoutFor } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { shellLine } from "../output/shell.ts";
import type { ShellFlags } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

const SCHEDULES = {
  edit: "after each edit",
  finish: "at each finish",
  ask: "only when asked",
  auto: "as often as its speed allows",
};

export async function checksSetCommand(
  name: string,
  { when, path, json }: ShellFlags & { when?: When | "auto"; path?: string[] },
): Promise<number> {
  if (!when && !path) throw new UserError("There is nothing to set. Give --when or --path.");
  const top = checkoutFor(process.cwd());
  const check = await adjust(top, name, {
    ...(when && { when: when === "auto" ? undefined : when }),
    ...(path && { paths: path.every((spec) => spec === ".") ? undefined : path }),
  });
  await Promise.all(worktreesOf(top).map(refreshCheckers));
  const files = check.paths ? shellLine(check.paths) : "all files";
  await (json
    ? print([JSON.stringify(definitionOf(check))])
    : tell(oneLine(`${name} runs ${SCHEDULES[check.when ?? "auto"]}, and depends on ${files}.`)));
  return EXIT.ok;
}
