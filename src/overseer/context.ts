import type { Alerts } from "../alerts/alerts.ts";
import type { Lookout } from "../alerts/lookout.ts";
import type { Trackers } from "../builds/trackers.ts";
import type { CheckerLink } from "../daemon/client.ts";
import { toolDefiner } from "../mcp/definitions.ts";
import type { TaskHost } from "../tasks/host.ts";

export interface Context {
  host: TaskHost;
  checker: CheckerLink;
  trackers: Trackers;
  alerts: Alerts;
  lookout: Lookout;
}

export const defineTool = toolDefiner<Context>();
