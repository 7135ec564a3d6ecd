import { relative, resolve } from "node:path";
import process from "node:process";
import * as v from "valibot";
import { checkJson, type Report } from "../checker/report.ts";
import { realPath } from "../checkout.ts";
import { readChecks } from "../checks/config.ts";
import { suggestChecks } from "../checks/suggestions.ts";
import { check, checkoutFor, enableChecks } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { flag, text, texts } from "../mcp/fields.ts";
import { quote } from "../output/budget.ts";
import { optionalUrl } from "../tasks/http.ts";
import { type Context, defineTool } from "./context.ts";
import { changedFiles, pageUrl, verdictTimeout } from "./fields.ts";

async function replyOf(report: Report, { host, alerts }: Context): Promise<string> {
  const rows = report.rows.filter((row) => row.check === undefined);
  const listed = rows.length > 0 ? await host.list() : [];
  // A task that has ended since its row was made still needs its alert.
  const shown = listed.filter((task) => rows.some(({ id, exitCode }) => id === task.id && exitCode === task.exitCode));
  return JSON.stringify({ ...checkJson(report), alert: await alerts.after(...shown) });
}

export const checkTasks = defineTool({
  name: "overseer_check",
  description:
    "Did my edits break anything? One verdict from this checkout's tasks and checks: ok is true, false (with file and line) or null (cannot tell). It finds edits itself, and runs only the stale checks that the user has turned on. With none on, pass changed to wait for watchers.",
  effect: "read",
  input: {
    changed: changedFiles,
    url: pageUrl,
    timeout_ms: verdictTimeout,
    rerun: flag("Reuse no check's result", false),
  },
  async handler({ changed, url, timeout_ms, rerun }, context, signal) {
    const wanted = {
      cwd: process.cwd(),
      changed,
      url: optionalUrl(url, "url"),
      timeoutMs: timeout_ms,
      rerun,
      isEager: true,
    };
    return replyOf(await check(context.host, context.checker, wanted, signal), context);
  },
});

const Wanted = v.object({
  name: text("A short name"),
  cmd: texts("Program and arguments"),
  cwd: v.optional(text("Directory")),
});

export const enableTool = defineTool({
  name: "overseer_enable_checks",
  description:
    "Turn on checks, such as overseer_check's suggested ones, if the user agrees: from then on they run the checkout's code unasked after edits, on any branch, confined to the checkout and with no network. Runs each once, and replies as overseer_check.",
  effect: "change",
  input: {
    checks: v.pipe(v.array(Wanted), v.description("Commands that end by themselves and change no source")),
    timeout_ms: verdictTimeout,
  },
  async handler(args, context, signal) {
    const cwd = process.cwd();
    const top = checkoutFor(cwd);
    if (args.checks.length === 0)
      throw new UserError("checks is empty. Pass at least one, such as those that overseer_check suggests.");
    const [on, { suggestions }] = [readChecks(top).checks, await suggestChecks(top)];
    const checks = args.checks.flatMap(({ name, cmd, cwd: own }) => {
      const dir = own ? relative(top, realPath(resolve(cwd, own))) || "." : ".";
      const isSame = (other: { cmd: string[]; dir: string }): boolean =>
        other.dir === dir && other.cmd.join("\0") === cmd.join("\0");
      const old = on.find((other) => other.name === name);
      if (old && !isSame(old)) {
        throw new UserError(
          `A check named ${quote(name)} is on, and only the user can replace it, with \`overseer-mcp checks add\`.`,
        );
      }
      const { paths, when } = suggestions.find(isSame) ?? {};
      return old ? [] : [{ check: { name, cmd, dir, paths, when }, isSuggested: true }];
    });
    return replyOf(await enableChecks(context.checker, { cwd, checks, timeoutMs: args.timeout_ms }, signal), context);
  },
});
