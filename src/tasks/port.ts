import { connect } from "node:net";
import { UserError } from "../errors.ts";
import { Probe } from "./condition.ts";
import type { Task, TaskHost } from "./host.ts";
import { label } from "./select.ts";

const CONNECT_MS = 500;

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
export async function portAccepts(port: number): Promise<boolean> {
  return (await Promise.all([accepts("127.0.0.1", port), accepts("::1", port)])).includes(true);
}

export function portProbe(port: number): Probe {
  return new Probe(async () => ((await portAccepts(port)) ? { waited: "listening" } : undefined));
}

export function portTaken(port: number, consequence: string): UserError {
  return new UserError(`Port ${port} is already in use by another process, ${consequence}. Free it, or use another.`);
}

/** Refuses to wait for a port that something other than the task holds. */
export async function checkPort(host: TaskHost, task: Task, port: number | undefined): Promise<void> {
  if (port !== undefined && (await portAccepts(port)) && !(await host.listens(task.id, port))) {
    throw portTaken(port, `which is not part of task ${label(task)}`);
  }
}

/** A caveat on a port that opened, if it is not the task's: it may be a container's, or a rival's. */
export async function foreignPortNote(host: TaskHost, task: Task, port: number): Promise<string | undefined> {
  if (await host.listens(task.id, port)) return undefined;
  return `Port ${port} opened during the wait, but no process of this task holds it`;
}
