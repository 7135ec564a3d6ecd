import { homedir } from "node:os";
import process from "node:process";
import { type Check, readChecks } from "../checks/config.ts";
import { SAVED_FILE } from "../checks/saved/format.ts";
import { noteSeen } from "../checks/saved/offers.ts";
import { saveChecks } from "../checks/saved/write.ts";
import { checkoutFor } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { variablesOf } from "../tasks/environment.ts";
import { secretsIn } from "../tasks/secrets.ts";
import type { ShellFlags } from "./options.ts";
import { complain, EXIT, print, tell } from "./terminal.ts";

const mentions = ({ cmd }: Check, texts: string[]): boolean =>
  texts.some((text) => cmd.some((word) => word.includes(text)));

export async function checksSaveCommand({ json }: ShellFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const { checks } = readChecks(top);
  if (checks.length === 0)
    throw new UserError("No check is on, so there is nothing to save. Run `overseer-mcp checks on` first.");
  const leaking = checks.find((check) => mentions(check, secretsIn(variablesOf(process.env))));
  if (leaking) {
    throw new UserError(
      `The command of ${leaking.name} holds the value of a secret variable, and the file is meant to be committed. Add the check again, with a command that reads the variable.`,
    );
  }
  const { isWritten, removed } = await saveChecks(top, checks);
  await noteSeen(top, checks);
  const saved = checks.map(({ name }) => name);
  for (const { name } of checks.filter((check) => mentions(check, [`${top}/`, `${homedir()}/`])))
    await complain(`the command of ${name} names a path of this machine, which others may not have`);
  const widened = checks.flatMap(({ name, allow }) => (allow ? name : [])).join(", ");
  if (widened)
    await complain(`what you have allowed ${widened} is not saved. Each user runs \`checks allow\` for that.`);
  if (json) await print([JSON.stringify({ file: `${top}/${SAVED_FILE}`, saved, removed, written: isWritten })]);
  else if (!isWritten) await tell(`${SAVED_FILE} already has these checks: ${saved.join(", ")}.`);
  else {
    await tell(
      `Saved in ${SAVED_FILE}: ${saved.join(", ")}.`,
      ...(removed.length > 0 ? [`Taken out of it, as they are not on: ${removed.join(", ")}.`] : []),
      "Commit it. Others then run `overseer-mcp checks on`, and CI `overseer-mcp check --ci`.",
    );
  }
  return EXIT.ok;
}
