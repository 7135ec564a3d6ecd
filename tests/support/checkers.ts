import { socketsOf } from "../../src/daemon/address.ts";
import { Rpc } from "../../src/hosts/remote/rpc.ts";
import { valueIn } from "../../src/hosts/shared/protocol.ts";

/** The pids of the checkers that serve a directory. */
export async function checkerPids(dir: string): Promise<number[]> {
  const pids = socketsOf(dir).map(async (path) => {
    const peer = { address: { path }, unreachable: String, lost: String };
    const rpc = await Rpc.open(peer, { notification() {}, closed() {} }).catch(() => undefined);
    const reply = await rpc?.request("hello", [{}]).finally(() => rpc.close());
    return reply ? [JSON.parse(String(valueIn(reply))).pid] : [];
  });
  return (await Promise.all(pids)).flat();
}
