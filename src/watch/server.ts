import { errorJson } from "../builds/verdict/failures.ts";
import type { ServerDefinition } from "../mcp/definitions.ts";
import { TOOLS } from "./tools.ts";
import type { Watcher } from "./watcher.ts";

const INSTRUCTIONS =
  "A watcher is already building this project; do not start another, and do not run its check yourself. " +
  'After an edit, call await_build with changed: [the files] and format: "summary" for a fresh verdict with file and line. ' +
  "Wait instead of polling. get_build has the full output.";

export function watchServer(watcher: Watcher): ServerDefinition<Watcher> {
  return {
    instructions: INSTRUCTIONS,
    context: watcher,
    tools: TOOLS,
    errorText: errorJson,
    close: () => watcher.close(),
  };
}
