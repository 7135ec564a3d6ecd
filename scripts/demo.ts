// The first run, on a copy of example/. It touches neither your checks nor your supervisors.

import { showChecks } from "./demo/checks.ts";
import { showServers } from "./demo/servers.ts";
import { inExample } from "./demo/stage.ts";

await inExample(showChecks);
await inExample(showServers);
