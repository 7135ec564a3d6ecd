import { connect } from "node:net";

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
