// busy-client.ts overseer|watch COMMAND…: prints its server's pid, and keeps that server busy until it is killed.

import process from "node:process";
import { connect } from "../tests/support/client.ts";

const [server, ...cmd] = process.argv.slice(2);
const s = await connect(server === "watch" ? ["watch", "--", ...cmd] : ["overseer", "--host", "auto"]);
console.log(String(s.pid));
for (let name = 0; ; name++) {
  if (server === "watch") await s.raw("await_build", { timeoutMs: 50 });
  else {
    await s.raw("overseer_run", { cmd, name, wait_for: "pids" });
    void s.raw(name % 2 ? "overseer_restart" : "overseer_stop", { task: name + 1 });
  }
}
