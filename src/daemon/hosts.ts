import type { Hosts } from "../checker/checker.ts";
import { NvimHost } from "../hosts/nvim/host.ts";
import { SupervisorConnection } from "../hosts/shared/connection.ts";
import { RepositoryHost } from "../hosts/shared/repository-host.ts";
import type { TaskHost } from "../tasks/host.ts";
import type { CheckerAddress } from "./address.ts";

export const oneHost = (host: TaskHost): Hosts => ({ running: async () => host, started: async () => host });

/** The host at an address. It only visits a supervisor, which is free to end when idle. `onHost` hears of each new one. */
export function hostsOf({ home, editor }: CheckerAddress, onHost: (host: TaskHost) => void = () => {}): Hosts {
  if (editor !== undefined) {
    const host = new NvimHost(editor, "user");
    onHost(host);
    return oneHost(host);
  }
  let host: RepositoryHost | undefined;
  const running = async (): Promise<RepositoryHost | undefined> => {
    if (host && !host.isGone) return host;
    const found = await RepositoryHost.find(home, true);
    // Another call may have been quicker.
    if (host && !host.isGone) {
      await found?.close();
      return host;
    }
    host = found;
    if (host) onHost(host);
    return host;
  };
  const started = async (): Promise<TaskHost> => {
    for (;;) {
      const found = await running();
      if (found && (await found.hasOwnSupervisor())) return found;
      (await SupervisorConnection.open(home, undefined, () => {})).close();
    }
  };
  return { running, started };
}
