import { toolDefiner } from "../mcp/definitions.ts";
import type { TaskHost } from "../tasks/host.ts";
import type { Trackers } from "./trackers.ts";

export interface Context {
  host: TaskHost;
  trackers: Trackers;
}

export const defineTool = toolDefiner<Context>();
