import * as v from "valibot";
import { text } from "../mcp/fields.ts";
import { nameHas } from "../tasks/select.ts";
import { templatesIn } from "../tasks/templates.ts";
import { defineTool } from "./context.ts";
import { jsonList, templateJson } from "./lists.ts";

export const listTemplates = defineTool({
  name: "overseer_list_templates",
  description:
    "List the project's own tasks (npm, make, just, VS Code…) for overseer_run. running_task_id marks one that is already running. [] is normal: pass cmd instead.",
  effect: "read",
  input: {
    cwd: v.optional(text("Where to look (default: as for overseer_run)")),
    filter: v.optional(text("Part of the name or description")),
  },
  async handler({ cwd, filter = "" }, { host }) {
    const listing = await templatesIn(host, cwd);
    const templates = listing.templates
      .filter(({ name, desc = "" }) => nameHas(name, filter) || nameHas(desc, filter))
      .sort((a, b) => Number(!a.desc) - Number(!b.desc) || (a.name < b.name ? -1 : 1));
    return jsonList(templates.map(templateJson), "templates", "Narrow the list with filter.", listing.notice);
  },
});
