// Templates on the hosts that have no overseer.nvim to provide them.

import { UserError } from "../errors.ts";
import { listSome, quote } from "../output/budget.ts";
import type { DeclaredTemplate } from "../project/templates.ts";
import { directory } from "./directory.ts";
import type { TaskHost, Template } from "./host.ts";
import { lingeringServers } from "./processes.ts";

export interface Declared {
  dir: string;
  templates: DeclaredTemplate[];
  notice?: string;
}

export async function readDeclared(cwd: string | undefined): Promise<Declared> {
  const dir = directory(cwd);
  const { templates, problems } = (await import("../project/templates.ts")).declaredTemplates(dir);
  const causes = problems.map((problem) => problem.replace(/\.$/, ""));
  return {
    dir,
    templates,
    notice: causes.length > 0 ? `Templates may be missing: ${listSome(causes, 5)}.` : undefined,
  };
}

export function asTemplate({ name, provider, desc, params }: DeclaredTemplate): Template {
  const typed = params.map(({ list, ...param }) => ({ ...param, type: list ? "list" : "string" }));
  return { name, provider, desc, params: typed };
}

/** Marks each template that a run would find running. The host decides that, as it does at a start. */
export async function withRunning(host: TaskHost, templates: DeclaredTemplate[]): Promise<Template[]> {
  if (templates.length === 0) return [];
  const lingering = await lingeringServers(host);
  const live = (await host.list()).filter(({ id, active }) => active || lingering.includes(id));
  return Promise.all(
    templates.map(async (template) => {
      const { cmd, cwd } = template;
      const mayRun = live.some((task) => task.cwd === cwd && task.cmd?.at(-1) === cmd.at(-1));
      const launch = { source: { cmd }, cwd, inherited: {}, duplicate: "reuse" as const, lingering, dryRun: true };
      const running = mayRun ? (await host.start(launch)).duplicate : undefined;
      return { ...asTemplate(template), runningTaskId: running?.id };
    }),
  );
}

/** The values go by position, so one that is left out before a given one needs its default written out. */
export function commandOf({ name, cmd, params }: DeclaredTemplate, values: Record<string, unknown>): string[] {
  const last = params.findLastIndex((param) => Object.hasOwn(values, param.name));
  const args = params.slice(0, last + 1).flatMap((param) => {
    const value = Object.hasOwn(values, param.name) ? values[param.name] : param.default;
    if (value !== undefined) return [value].flat().map(String);
    throw new UserError(
      `Template ${quote(name)} computes the default of ${quote(param.name)}. Pass it along with the params after it.`,
    );
  });
  return [...cmd, ...args];
}
