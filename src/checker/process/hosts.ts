import { NvimHost } from "../../hosts/nvim/host.ts";
import { SupervisorConnection } from "../../hosts/shared/connection.ts";
import { runningSupervisor, SharedHost } from "../../hosts/shared/host.ts";
import type { TaskHost } from "../../tasks/host.ts";
import type { Hosts } from "../checker.ts";
import type { Seat } from "./address.ts";

export const oneHost = (host: TaskHost): Hosts => ({ running: async () => host, started: async () => host });

/** The host of a seat. It only visits a supervisor, which is free to end when idle. `onHost` hears of each new one. */
export function hostsOf({ home, editor }: Seat, onHost: (host: TaskHost) => void = () => {}): Hosts {
  if (editor !== undefined) {
    const host = new NvimHost(editor, "user");
    onHost(host);
    return oneHost(host);
  }
  let host: TaskHost | undefined;
  const running = async (): Promise<TaskHost | undefined> => {
    const connection = host ? undefined : await runningSupervisor(home, true);
    if (host) connection?.close();
    if (host || !connection) return host;
    host = new SharedHost("user", connection);
    void connection.closed.then(() => {
      host = undefined;
    });
    onHost(host);
    return host;
  };
  const started = async (): Promise<TaskHost> => {
    for (;;) {
      const found = await running();
      if (found) return found;
      (await SupervisorConnection.open(home, undefined, () => {})).close();
    }
  };
  return { running, started };
}
