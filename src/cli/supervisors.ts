// The commands that are about the background processes themselves.

import process from "node:process";
import { endCheckers } from "../daemon/client.ts";
import { serveChecker } from "../daemon/server.ts";
import { explain } from "../errors.ts";
import { homeOf } from "../hosts/shared/address.ts";
import type { SupervisorConnection } from "../hosts/shared/connection.ts";
import { allSupervisors, runningSupervisor, SharedHost } from "../hosts/shared/host.ts";
import { READY } from "../hosts/shared/launch.ts";
import type { Greeting } from "../hosts/shared/protocol.ts";
import { IDLE_MS, Supervisor } from "../hosts/shared/supervisor.ts";
import type { Task } from "../tasks/host.ts";
import { type Presence, withPresence } from "../tasks/processes.ts";
import type { ShellFlags } from "./options.ts";
import { complain, EXIT, oneLine, print, tell } from "./terminal.ts";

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

async function end(supervisor: SupervisorConnection): Promise<void> {
  await supervisor.call("down", {});
  // It closes its connections as the last thing that it does.
  await supervisor.closed;
}

const stoppedLine = (checkout: string): string => `Stopped the supervisor of ${oneLine(checkout)}, and its tasks.`;

export async function downAll({ json }: ShellFlags): Promise<number> {
  // A checker with a run to make would start a supervisor again.
  await endCheckers();
  const { found, errors } = await allSupervisors();
  const stopped: Greeting[] = [];
  await Promise.all(
    found.map((supervisor) =>
      end(supervisor).then(
        () => stopped.push(supervisor.greeting),
        (error: unknown) => errors.push(error),
      ),
    ),
  );
  const rows = stopped.map(({ pid, checkout }) => ({ stopped: true, supervisor_pid: pid, checkout }));
  if (json) await print([JSON.stringify(rows)]);
  else if (found.length + errors.length === 0) await tell("No supervisor is running.");
  else await tell(...rows.map(({ checkout }) => stoppedLine(checkout)));
  for (const error of errors) await complain(explain(error));
  return errors.length > 0 ? EXIT.error : EXIT.ok;
}

export async function downCommand({ json, all }: ShellFlags & { all?: boolean }): Promise<number> {
  if (all) return downAll({ json });
  const supervisor = await runningSupervisor(process.cwd(), true);
  if (supervisor) await end(supervisor);
  await endCheckers(homeOf(process.cwd()));
  const { pid, checkout } = supervisor?.greeting ?? {};
  if (json) await print([JSON.stringify({ stopped: supervisor !== undefined, supervisor_pid: pid, checkout })]);
  else await tell(checkout ? stoppedLine(checkout) : "This checkout has no supervisor running.");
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
