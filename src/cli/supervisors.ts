// The commands that are about the background processes themselves.

import process from "node:process";
import { endCheckers } from "../daemon/client.ts";
import { serveChecker } from "../daemon/server.ts";
import { explain } from "../errors.ts";
import { homeOf } from "../hosts/shared/address.ts";
import { allSupervisors, runningSupervisor, SharedHost } from "../hosts/shared/host.ts";
import { READY } from "../hosts/shared/launch.ts";
import type { Greeting } from "../hosts/shared/protocol.ts";
import { IDLE_MS, Supervisor } from "../hosts/shared/supervisor.ts";
import type { Task } from "../tasks/host.ts";
import { type Presence, withPresence } from "../tasks/processes.ts";
import type { ShellFlags } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

export interface Survey extends Greeting {
  tasks: (Task & Presence)[];
  /** Why its tasks cannot be listed. */
  problem?: string;
}

/** What every supervisor of this user has, and why any did not answer. */
export async function surveySupervisors(): Promise<{ surveys: Survey[]; problems: string[] }> {
  const { found, errors } = await allSupervisors();
  const surveys = found.map(async (connection): Promise<Survey> => {
    const host = new SharedHost("user", connection);
    try {
      return { ...connection.greeting, tasks: await withPresence(host, await host.list()) };
    } catch (error) {
      return { ...connection.greeting, tasks: [], problem: explain(error) };
    } finally {
      connection.close();
    }
  });
  return { surveys: await Promise.all(surveys), problems: errors.map(explain) };
}

export async function downCommand({ json }: ShellFlags): Promise<number> {
  const supervisor = await runningSupervisor(process.cwd(), true);
  await supervisor?.call("down", {});
  // It closes its connections as the last thing that it does.
  await supervisor?.closed;
  await endCheckers(homeOf(process.cwd()));
  const { pid, checkout } = supervisor?.greeting ?? {};
  if (json) await print([JSON.stringify({ stopped: supervisor !== undefined, supervisor_pid: pid, checkout })]);
  else
    await tell(
      checkout
        ? `Stopped the supervisor of ${oneLine(checkout)}, and its tasks.`
        : "This checkout has no supervisor running.",
    );
  return EXIT.ok;
}

/** What `launchSupervisor` runs. */
export async function superviseCommand(checkout: string): Promise<number> {
  const supervisor = new Supervisor(checkout, IDLE_MS);
  const isFirst = await supervisor.open();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => supervisor.quit());
  // Its starter stops listening after this line, or may be gone already.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  await print([READY]);
  if (isFirst) await supervisor.done;
  return EXIT.ok;
}

/** What a `CheckerLink` starts. */
export async function checkerCommand(home: string, editor: string | undefined): Promise<number> {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  await serveChecker({ home, editor }, () => print([READY]));
  return EXIT.ok;
}
