import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { type RepositoryStatus, Survey } from "../daemon/survey.ts";
import { homeOf } from "../hosts/shared/address.ts";
import { editorOf } from "./hosts.ts";
import type { ShellFlags } from "./options.ts";
import { StatusView } from "./status-view.ts";
import { EXIT, print } from "./terminal.ts";

const MIN_COLUMNS = 40;
// The files are looked at this often, and for no more than this share of the time.
const LOOK_MS = 1000;
const LOOK_SHARE = 0.1;
// With wrapping off, a row of wide characters still takes one line.
const ENTER_SCREEN = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE_SCREEN = "\x1b[?7h\x1b[?25h\x1b[?1049l";

const linesOf = (status: RepositoryStatus): string[] =>
  new StatusView(Math.max(MIN_COLUMNS, process.stdout.columns || 80), Date.now()).lines(status);

function takeScreen(): { show(status: RepositoryStatus): void; leave(): void } {
  const { stdout } = process;
  let latest: RepositoryStatus | undefined;
  const draw = (): void => {
    const [lines, rows] = [latest ? linesOf(latest) : [], stdout.rows || 24];
    const more = `${lines.length - rows + 1} more lines, which status without --follow prints`;
    const shown = lines.length > rows ? [...lines.slice(0, rows - 1), more] : lines;
    stdout.write(`\x1b[H${shown.map((line) => `\x1b[2K${line}`).join("\n")}\x1b[J`);
  };
  stdout.write(ENTER_SCREEN);
  stdout.on("resize", draw);
  const leave = (): void => {
    process.off("exit", leave);
    stdout.write(LEAVE_SCREEN);
  };
  process.on("exit", leave);
  const show = (status: RepositoryStatus): void => {
    latest = status;
    draw();
  };
  return { show, leave };
}

/** A pipe gets a view whenever more than the clock has changed. */
function eachChange(show: (status: RepositoryStatus) => Promise<void>): typeof show {
  let before = "";
  return async (status) => {
    const now = JSON.stringify(status, (key, value) => (key === "ms" ? undefined : value));
    if (now !== before) await show(status);
    before = now;
  };
}

export async function statusCommand(flags: ShellFlags & { follow?: boolean }): Promise<number> {
  const { json, follow } = flags;
  const survey = new Survey(homeOf(process.cwd()), editorOf(flags));
  const printOne = (status: RepositoryStatus): Promise<void> =>
    print(json ? [JSON.stringify(status)] : [...linesOf(status), ...(follow ? [""] : [])]);
  if (!follow) {
    await printOne(await survey.take());
    return EXIT.ok;
  }
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => process.exit(EXIT.ok));
  const isScreen = !json && process.stdout.isTTY && process.env.TERM !== "dumb";
  const screen = isScreen ? takeScreen() : undefined;
  const show = screen?.show ?? eachChange(printOne);
  try {
    for (;;) {
      const startedAt = Date.now();
      const status = await survey.take();
      const lookMs = Date.now() - startedAt;
      await show(status);
      await sleep(Math.max(LOOK_MS, lookMs / LOOK_SHARE) - lookMs);
    }
  } finally {
    // An error is printed where it stays.
    screen?.leave();
  }
}
