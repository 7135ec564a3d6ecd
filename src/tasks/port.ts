import { connect } from "node:net";
import { UserError, unlessBusy } from "../errors.ts";
import { clip } from "../output/budget.ts";
import { Probe, type WaitEnd } from "./condition.ts";
import type { Task, TaskHost } from "./host.ts";
import type { LocalUrl } from "./http.ts";
import { processesUnder } from "./processes.ts";
import { findTask, label } from "./select.ts";

const CONNECT_MS = 500;
// For questions that start a process, or leave a line in a server's log.
const SLOW_INTERVAL_MS = 250;

function accepts(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host, port });
    const finish = (accepted: boolean): void => {
      socket.destroy();
      resolve(accepted);
    };
    socket.setTimeout(CONNECT_MS, () => finish(false));
    // Linux lets a socket whose own port happens to be the target connect to itself.
    socket.on("connect", () => finish(socket.localPort !== port));
    socket.on("error", () => finish(false));
  });
}

/** Whether something accepts connections on this loopback port, over IPv4 or IPv6. */
async function portAccepts(port: number): Promise<boolean> {
  return (await Promise.all([accepts("127.0.0.1", port), accepts("::1", port)])).includes(true);
}

export async function portsOf(host: TaskHost, task: Task): Promise<number[]> {
  return (await processesUnder(host, task)).ports;
}

/** Port 0 stands for any port of the task's own. */
export function portProbe(host: TaskHost, task: Task, port: number): Probe {
  if (port > 0) return new Probe(async () => ((await portAccepts(port)) ? { waited: "listening" } : undefined));
  const ask = async (): Promise<WaitEnd | undefined> =>
    (await unlessBusy(portsOf(host, task)))?.length ? { waited: "listening" } : undefined;
  return new Probe(ask, SLOW_INTERVAL_MS);
}

export function urlProbe(url: LocalUrl): Probe {
  const ask = async (signal: AbortSignal): Promise<WaitEnd | undefined> => {
    const status = (await url.get(signal))?.status;
    return status !== undefined && status < 500 ? { waited: "responding" } : undefined;
  };
  return new Probe(ask, SLOW_INTERVAL_MS);
}

/** Whether a port that is to be waited for is open already. */
export async function isTaken(port: number | undefined): Promise<boolean> {
  return port !== undefined && port > 0 && portAccepts(port);
}

async function describeHolder(host: TaskHost, port: number): Promise<string> {
  const holder = await host.holder(port);
  if (!holder) return "a process that cannot be seen from here, such as another user's or a container's";
  const task = holder.taskId === undefined ? undefined : await findTask(host, holder.taskId);
  const process = `pid ${holder.pid} (${holder.name})`;
  return task ? `task ${label(task)} in ${clip(task.cwd, 300)}, ${process}` : process;
}

export async function portTaken(host: TaskHost, port: number, consequence: string): Promise<UserError> {
  const holder = await describeHolder(host, port);
  return new UserError(`Port ${port} is already in use by ${holder}, ${consequence}. Free it, or use another.`);
}

/** Refuses to wait for a port that something other than the task holds. */
export async function checkPort(host: TaskHost, task: Task, port: number | undefined): Promise<void> {
  if (port && (await portAccepts(port)) && !(await portsOf(host, task)).includes(port)) {
    throw await portTaken(host, port, `which is not part of task ${label(task)}`);
  }
}

/** A caveat on ports that have answered, unless they are the task's own. */
export async function foreignPortNote(host: TaskHost, answered: number[], own: number[]): Promise<string | undefined> {
  const port = answered.find((number) => !own.includes(number));
  if (port === undefined) return undefined;
  return `Port ${port} answered, but no process of this task holds it. It belongs to ${await describeHolder(host, port)}`;
}
