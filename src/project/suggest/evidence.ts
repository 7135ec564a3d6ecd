// The commands that a project's CI runs, and those that it tells agents to run.

import * as v from "valibot";
import { type Step, stepsOf } from "../commands/steps.ts";
import { type Folder, perFolder } from "../folder.ts";

const MAX_WORKFLOWS = 40;
const MAX_COMMANDS = 300;
const GUIDES = ["AGENTS.md", "CLAUDE.md"];
const ON_CHANGE = /\b(?:push|pull_request|merge_group|workflow_call)\b/;

const text = v.fallback(v.optional(v.string()), undefined);
const Defaults = v.optional(v.object({ run: v.optional(v.object({ "working-directory": text })) }));
const Values = v.fallback(v.optional(v.record(v.string(), v.unknown())), undefined);
const WorkflowStep = v.object({
  run: text,
  uses: text,
  "working-directory": text,
  "continue-on-error": v.optional(v.unknown()),
});
const Job = v.object({
  env: Values,
  strategy: v.fallback(v.optional(v.object({ matrix: Values })), undefined),
  defaults: Defaults,
  "continue-on-error": v.optional(v.unknown()),
  steps: v.optional(v.array(v.object({ ...WorkflowStep.entries, parallel: v.optional(v.array(WorkflowStep)) })), []),
});
// A workflow is only evidence, so one of another shape is no problem of the user's.
const Workflow = v.fallback(
  v.object({ on: v.optional(v.unknown()), env: Values, defaults: Defaults, jobs: v.record(v.string(), Job) }),
  { jobs: {} },
);

/** The actions that only run a linter. */
const ACTIONS = new Map([
  ["golangci/golangci-lint-action", "golangci-lint run"],
  ["astral-sh/ruff-action", "ruff check"],
  ["psf/black", "black --check ."],
]);

/**
 * Fills in the workflow's own variables, and the first value of a matrix. What only GitHub knows stays a variable, so
 * that no command with one is taken as it stands.
 */
function filledIn(source: string, contexts: Record<string, Record<string, unknown> | undefined>): string {
  return source.replace(/\$\{\{(.{0,500}?)\}\}/gs, (_, expression: string) => {
    const [, context = "", name = ""] = /^\s*(env|matrix)\.([\w-]+)\s*$/.exec(expression) ?? [];
    const [value] = [contexts[context]?.[name]].flat();
    return typeof value === "string" && !value.includes("${{") ? value : "$GITHUB";
  });
}

interface Snippet {
  source: string;
  folder: Folder | undefined;
}

function workflowSnippets(top: Folder): Snippet[] {
  const home = top.has(".github") ? top.at(".github/workflows") : undefined;
  const files = home?.names.filter((name) => /\.ya?ml$/.test(name)).slice(0, MAX_WORKFLOWS) ?? [];
  return files.flatMap((file) => {
    const { on = "", env, defaults, jobs = {} } = home?.manifest(file, "yaml", Workflow) ?? {};
    if (!ON_CHANGE.test(JSON.stringify(on))) return [];
    return Object.values(jobs).flatMap((job) =>
      job.steps
        .flatMap((step) => step.parallel ?? step)
        .flatMap((step) => {
          const source = step.run ?? ACTIONS.get(step.uses?.split("@")[0] ?? "");
          if (!source || step["continue-on-error"] === true || job["continue-on-error"] === true) return [];
          const dir = step["working-directory"] ?? (job.defaults ?? defaults)?.run?.["working-directory"] ?? ".";
          const contexts = { env: { ...env, ...job.env }, matrix: job.strategy?.matrix };
          return { source: filledIn(source, contexts), folder: top.at(filledIn(dir, contexts)) };
        }),
    );
  });
}

/** Code spans, and the lines of code blocks. */
function guideSnippets(folder: Folder): Snippet[] {
  const parts = GUIDES.flatMap((name) => (folder.has(name) && folder.text(name)) || [])
    .join("\n")
    .split(/^ *```.*$/m);
  const sources = parts.flatMap((part, index) =>
    index % 2 === 1 ? part.split("\n") : part.split("`").filter((_, at) => at % 2 === 1),
  );
  return sources
    .filter((source) => /test/.test(source))
    .map((source) => ({ source: source.replace(/^\s*\$ /, ""), folder }));
}

function stepsIn(snippets: Snippet[]): Step[] {
  const distinct = new Map(snippets.map((snippet) => [`${snippet.folder?.dir}\0${snippet.source}`, snippet]));
  return [...distinct.values()].slice(0, MAX_COMMANDS).flatMap(({ source, folder }) => {
    try {
      return folder ? stepsOf(["bash", "-ec", source], folder) : [];
    } catch {
      // There is too much to look through, and so no evidence.
      return [];
    }
  });
}

const ciStepsAt = perFolder((top) => stepsIn(workflowSnippets(top)).filter(({ counts }) => counts));

/** The steps whose failure fails a change in the checkout's CI. */
export const ciSteps = (folder: Folder): Step[] => ciStepsAt(folder.tree.top);

const guideSteps = perFolder((folder) => stepsIn(guideSnippets(folder)));

/** Those, and the test commands in the guides for agents that apply to a folder. */
export const evidenceFor = (folder: Folder): Step[] => [...folder.lineage.flatMap(guideSteps), ...ciSteps(folder)];
