import process from "node:process";
import { isatty } from "node:tty";
import { Command, CommanderError, Option } from "commander";
import { PRESET_NAMES } from "../builds/parse/presets/index.ts";
import { WHEN } from "../checks/config.ts";
import { explain } from "../errors.ts";
import { GRACE_MS } from "../tasks/host.ts";
import { DESCRIPTION, VERSION } from "../version.ts";
import { checkCommand, WAIT_SECONDS } from "./check.ts";
import { checkCiCommand } from "./check-ci.ts";
import { checksAddCommand, checksOffCommand, checksOnCommand, listChecksCommand } from "./checks.ts";
import { checksAllowCommand } from "./checks-allow.ts";
import { checksSaveCommand } from "./checks-save.ts";
import { checksSetCommand } from "./checks-set.ts";
import { INSTALLER_NAMES, installCommand, uninstallCommand } from "./clients/install.ts";
import { CLIENT_NAMES, setupCommand } from "./clients/setup.ts";
import { doctorCommand } from "./doctor.ts";
import { hookCommand } from "./hook.ts";
import { monitorCommand } from "./monitor.ts";
import { assignment, graceMs, hostList, port, seconds, socketOption, wholeNumber } from "./options.ts";
import { overseerCommand, watchCommand } from "./servers.ts";
import { statusCommand } from "./status.ts";
import { checkerCommand, downCommand, superviseCommand } from "./supervisors.ts";
import { tailCommand } from "./tail.ts";
import { listCommand, restartCommand, runCommand, sendCommand, stopCommand } from "./tasks.ts";
import { complain, EXIT } from "./terminal.ts";

const TASK = "an id, or a part of a name";

const hostOption = (): Option =>
  new Option("--host <hosts>", "nvim, shared, local or auto; of a list, the first that works").argParser(hostList);
const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

function shellOptions(command: Command): Command {
  return command.option("--json", "print JSON").addOption(hostOption()).addOption(socketOption());
}

function waitOptions(command: Command): Command {
  return command
    .option("--wait-for <regex>", "wait for a line that matches")
    .option("--wait-port <port>", "wait until this local port accepts; 0 is any of the task's", port)
    .option("--wait-url <url>", "wait until this localhost URL answers with a status below 500")
    .option("--fail-on <regex>", "end the wait with exit code 1 on a line that matches")
    .option("--timeout <seconds>", "end the wait with exit code 124 (default: no limit)", seconds);
}

function waitingOptions(command: Command): Command {
  return shellOptions(waitOptions(command));
}

const graceOption = (): Option =>
  new Option("--grace-ms <ms>", "time from SIGTERM to SIGKILL").argParser(graceMs).default(GRACE_MS);
const envOption = (): Option =>
  new Option("--env <name=value>", "a variable to add; may be repeated").argParser(assignment);

const pathOption = (): Option =>
  new Option("--path <pathspec>", "only these files make it stale, counted from the top; may be repeated").argParser(
    (spec, earlier: string[] = []) => [...earlier, spec],
  );

/** Ends the process with the command's exit code. */
function exiting<Args extends unknown[]>(action: (...args: Args) => Promise<number>): (...args: Args) => Promise<void> {
  return async (...args) => process.exit(await action(...args));
}

function addServers(program: Command): void {
  program
    .command("overseer")
    .description("MCP server (stdio) that runs, reads, waits on and stops tasks")
    .addOption(hostOption().default("nvim"))
    .addOption(socketOption())
    .addHelpText(
      "after",
      examples("overseer-mcp overseer", "overseer-mcp overseer --host nvim,shared    # also outside Neovim"),
    )
    .action(exiting(overseerCommand));

  program
    .command("watch")
    .description("MCP server (stdio) that cuts a watcher's output into builds")
    .usage("[options] -- <command> [args...]")
    .argument("[command...]", "the watcher and its arguments; no shell reads them")
    .passThroughOptions()
    .option("--preset <name>", `${PRESET_NAMES.join(", ")} (default: recognised from the output)`)
    .option("--start-marker <text>", "a part of the line that opens a build")
    .option("--end-marker <text>", "a part of the line that closes it")
    .option("--fail-marker <text>", "a part of a line that only a failed build has")
    .option("--regex", "the markers are regular expressions")
    .option("--cwd <dir>", "where the command runs")
    .option("--log-file <file>", "write all raw output here; emptied at the start")
    .option("--terminal", "run the command on a terminal, and not on a pipe")
    .option("--task <task>", "follow this running task instead, and never stop it")
    .addOption(hostOption().default("auto"))
    .addOption(socketOption())
    .addHelpText(
      "after",
      examples(
        "overseer-mcp watch -- npx tsc --watch",
        "overseer-mcp watch --start-marker BUILDING --end-marker DONE --fail-marker ERROR -- ./watch.sh",
        "overseer-mcp watch --task vitest",
      ),
    )
    .action(exiting(watchCommand));
}

function addTaskCommands(program: Command): void {
  const tail = program
    .command("tail")
    .description("print a task's output")
    .argument("[task]", `${TASK} (default: the newest)`)
    .option("-n, --lines <count>", "how many lines (default: 10; all with --since or --grep)", wholeNumber)
    .option("-f, --follow", "go on until the task ends, and exit with its code")
    .option("--since <line>", "only lines after this number", wholeNumber)
    .option("--grep <regex>", "only lines that match, as N:text")
    .option("--all", "every task, each line behind its name; with -f, until the host ends")
    .option("--wait", "be silent until the task ends, and exit with its code");
  waitingOptions(tail)
    .addHelpText(
      "after",
      examples(
        "overseer-mcp tail vite -f",
        "overseer-mcp tail dev --wait-for 'ready in' --fail-on EADDRINUSE --timeout 30",
        "overseer-mcp tail test --grep '(?i)error'",
      ),
    )
    .action(exiting(tailCommand));

  shellOptions(program.command("list").description("list the tasks, newest first"))
    .option("--all", "those of every checkout's supervisor")
    .addHelpText("after", examples("overseer-mcp list --json"))
    .action(exiting(listCommand));

  const run = program
    .command("run")
    .description("start a task, and print its id")
    .usage("[options] (--template <name> | -- <command> [args...])")
    .argument("[command...]", "the program and its arguments; no shell reads them")
    .passThroughOptions()
    .option("--template <name>", "run this template, such as a package script or a make target")
    .option("--param <name=value>", "a parameter of the template; may be repeated", assignment)
    .option("--name <name>", "the task's name; also allows a second copy")
    .option("--cwd <dir>", "where it runs (default: here)")
    .option("--terminal", "give it a terminal where the default is a pipe")
    .addOption(envOption());
  waitingOptions(run)
    .addHelpText(
      "after",
      examples(
        "overseer-mcp run --wait-port 5173 -- npm run dev",
        "overseer-mcp run --template 'make test' --timeout 600",
      ),
    )
    .action(exiting(runCommand));

  shellOptions(program.command("stop").description("stop a task and all its processes").argument("<task>", TASK))
    .addOption(graceOption())
    .addHelpText("after", examples("overseer-mcp stop vite"))
    .action(exiting(stopCommand));

  waitingOptions(program.command("restart").description("stop a task, and start it again").argument("<task>", TASK))
    .addOption(envOption())
    .addOption(graceOption())
    .addHelpText("after", examples("overseer-mcp restart vite --wait-for Local:"))
    .action(exiting(restartCommand));

  const send = program
    .command("send")
    .description("type into a task, and print the output that follows")
    .argument("<task>", TASK)
    .argument("[text]", "what to type (default: only Enter)")
    .option("--no-enter", "press no Enter after it");
  waitingOptions(send)
    .addHelpText(
      "after",
      examples("overseer-mcp send vitest a --no-enter", "overseer-mcp send migrate yes --wait-for Done"),
    )
    .action(exiting(sendCommand));

  shellOptions(program.command("down").description("stop this checkout's shared tasks, its supervisor and its checker"))
    .option("--all", "those of every checkout")
    .addHelpText("after", examples("overseer-mcp down", "overseer-mcp down --all"))
    .action(exiting(downCommand));
}

function addCheckCommands(program: Command): void {
  const check = program
    .command("check")
    .description("one verdict from this checkout's tasks and checks: exit 0, 1, or 3 for cannot tell");
  shellOptions(check)
    .argument("[file...]", "files just written or deleted, beside those that git shows")
    .option("--url <url>", "a localhost URL to request after the edit")
    .option("--timeout <seconds>", `limit of the wait (default: ${WAIT_SECONDS} for tasks, none for checks)`, seconds)
    .option("--rerun", "reuse no check's result")
    .option("--ci", "run the saved or suggested checks here and now, store nothing, and exit 1 unless all pass")
    .addHelpText("after", examples("overseer-mcp check", "overseer-mcp check src/main.ts", "overseer-mcp check --ci"))
    .action(exiting((files: string[], flags) => (flags.ci ? checkCiCommand : checkCommand)(files, flags)));

  program
    .command("status")
    .description("show each worktree's checks and tasks, whose their errors are, and the last finishes")
    .option("-f, --follow", "keep it up to date")
    .option("--json", "print JSON")
    .addOption(socketOption())
    .addHelpText("after", examples("overseer-mcp status --follow"))
    .action(exiting(statusCommand));

  const checks = shellOptions(
    program.command("checks").description("list the checks that are on, and those that are suggested"),
  )
    .addHelpText("after", examples("overseer-mcp checks", "overseer-mcp checks on"))
    .action(exiting(listChecksCommand));
  const verb = (name: string, description: string): Command =>
    shellOptions(checks.command(name).description(description));
  const allowOption = (): Option =>
    new Option("--allow <what>", "widen its confinement, as `checks allow` does; may be repeated").argParser(
      (word, earlier: string[] = []) => [...earlier, word],
    );
  verb("on", "turn suggested checks on, and run each once")
    .argument("[name...]", "which (default: all)")
    .addOption(allowOption())
    .action(exiting((names: string[], _, self: Command) => checksOnCommand(names, self.optsWithGlobals())));
  verb("add", "turn a command on as a check, or replace one, and run it once")
    .usage("<name> [options] -- <command> [args...]")
    .argument("<name>", 'letters, digits, "-", "_" and ":"')
    .argument("<command...>", "the program and its arguments; no shell reads them")
    .option("--cwd <dir>", "where it runs (default: the top of the checkout)")
    .addOption(pathOption())
    .addOption(new Option("--when <when>", "when it runs (default: by how long it takes)").choices(WHEN))
    .addOption(allowOption())
    .showHelpAfterError("The command goes after --, as in: overseer-mcp checks add test -- pytest -q")
    .addHelpText("after", examples("overseer-mcp checks add vet --path '*.go' -- go vet ./..."))
    .action(
      exiting((name: string, cmd: string[], _, self: Command) => checksAddCommand(name, cmd, self.optsWithGlobals())),
    );
  verb("allow", "widen a check's confinement")
    .argument("<name>", "a check that is on")
    .argument("<what...>", "network, read:PATH, write:PATH or all; none takes all that back")
    .addHelpText("after", examples("overseer-mcp checks allow test network"))
    .action(
      exiting((name: string, what: string[], _, self: Command) =>
        checksAllowCommand(name, what, self.optsWithGlobals()),
      ),
    );
  verb("set", "change a check without running it")
    .argument("<name>")
    .addOption(pathOption())
    .addOption(new Option("--when <when>", "when it runs").choices([...WHEN, "auto"]))
    .addHelpText(
      "after",
      examples("overseer-mcp checks set test --when finish", "overseer-mcp checks set lint --path ."),
    )
    .action(exiting((name: string, _, self: Command) => checksSetCommand(name, self.optsWithGlobals())));
  verb("save", "write the checks that are on to overseer-mcp.json, to be committed").action(
    exiting((_, self: Command) => checksSaveCommand(self.optsWithGlobals())),
  );
  verb("off", "turn checks off")
    .argument("[name...]", "which (default: all)")
    .action(exiting((names: string[], _, self: Command) => checksOffCommand(names, self.optsWithGlobals())));
}

function addInstallCommands(program: Command): void {
  const clients = `${INSTALLER_NAMES} (default: all that are on PATH)`;
  program
    .command("install")
    .description("install or upgrade this program in ~/.local/bin, and its plugin in your clients")
    .argument("[client...]", clients)
    .addHelpText("after", examples("overseer-mcp install", "overseer-mcp install claude"))
    .action(exiting(installCommand));

  program
    .command("uninstall")
    .description("remove the plugin from clients; with none named, also end all shared tasks and remove the program")
    .argument("[client...]", clients)
    .addHelpText("after", examples("overseer-mcp uninstall", "overseer-mcp uninstall codex"))
    .action(exiting(uninstallCommand));

  shellOptions(
    program
      .command("doctor")
      .description(
        "test the set-up: Neovim or the supervisor, the checks, and whether each client has loaded the hook",
      ),
  )
    .addHelpText("after", examples("overseer-mcp doctor    # in the terminal that your agent runs in"))
    .action(exiting(doctorCommand));

  program
    .command("setup")
    .description("print an MCP client's configuration; changes no file")
    .argument("<client>", CLIENT_NAMES.join(", "))
    .addOption(hostOption())
    .option("--json", "print JSON")
    .addHelpText("after", examples("overseer-mcp setup claude", "overseer-mcp setup codex --host nvim,shared"))
    .action(exiting(setupCommand));

  program
    .command("hook")
    .description("a client's hook: tells the agent of errors after an edit, and sends dev servers to overseer_run")
    .option("--wait <seconds>", "how long a finish may wait for builds and checks (default and least: 9)", seconds)
    .option("--late", "as a second hook of a finish: wait for the checks that it left running, and exit 2 if they fail")
    .addOption(hostOption())
    .addOption(socketOption())
    .addHelpText(
      "after",
      examples(
        `echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"npm run dev"}}' | overseer-mcp hook`,
      ),
    )
    .action(exiting(hookCommand));

  program
    .command("monitor")
    .description("print a line whenever an agent's task in this checkout crashes")
    .addOption(hostOption())
    .addOption(socketOption())
    .addHelpText("after", examples("overseer-mcp monitor --host nvim,shared"))
    .action(exiting(monitorCommand));
}

export function createProgram(): Command {
  const program = new Command("overseer-mcp")
    .description(`${DESCRIPTION}.`)
    .version(VERSION)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError("Run it with --help for the usage.")
    .addHelpText(
      "after",
      `\nWith no command it is the overseer server, unless stdin is a terminal.\n${examples("overseer-mcp install", "overseer-mcp checks on", "overseer-mcp doctor", "overseer-mcp tail vite -f")}`,
    );
  addServers(program);
  addCheckCommands(program);
  addTaskCommands(program);
  addInstallCommands(program);
  return program;
}

/** The front end's one error boundary. */
export async function main(): Promise<void> {
  const given = process.argv.slice(2);
  const bare = given.length === 0 || /^--(?:host|socket)\b/.test(given[0] ?? "");
  const args = !bare ? given : given.length === 0 && isatty(0) ? ["--help"] : ["overseer", ...given];
  try {
    // These are not for users, and so not among the commands.
    if (given[0] === "supervise" && given[1]) process.exit(await superviseCommand(given[1]));
    if (given[0] === "checker" && given[1]) process.exit(await checkerCommand(given[1], given[2]));
    await createProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      // Not exiting yet lets commander's own output drain.
      process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.error;
      return;
    }
    await complain(explain(error));
    process.exit(EXIT.error);
  }
}
