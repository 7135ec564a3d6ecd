// Asks Next.js's dev server for its errors of compilation, or else for the pages that an edit belongs to.

import { relative } from "node:path";
import * as v from "valibot";
import { type Diagnostic, tidy } from "../../diagnostics/diagnostics.ts";
import { Places } from "../../diagnostics/places.ts";
import { clip, quote } from "../../output/budget.ts";
import type { Reader } from "../parse/reader.ts";
import { type DevServer, isCompiled, isConfig, type ProbeResult, type Prober, untold, urlOf } from "./dev-server.ts";
import { readSources } from "./imports.ts";
import { routeOf, routeShowing } from "./next-pages.ts";

const MAX_PAGES = 5;
// An earlier version would hand the request to the application.
const FIRST_WITH_MCP = 16;
const CALL = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "get_compilation_issues", arguments: {} } };

const Position = v.object({ line: v.number(), column: v.number() });
const Issue = v.object({
  severity: v.string(),
  filePath: v.string(),
  title: v.string(),
  description: v.optional(v.string()),
  source: v.optional(v.object({ filePath: v.string(), range: v.optional(v.object({ start: Position })) })),
});
type Issue = v.InferOutput<typeof Issue>;
const Issues = v.pipe(v.string(), v.parseJson(), v.object({ issues: v.array(Issue) }));
const Reply = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ result: v.object({ content: v.tuple([v.object({ text: Issues })]) }) }),
);

/** Those that have had no such tool: under webpack, or with it turned off. */
const withoutTool = new WeakSet<Reader>();

const plain = (markdown: string): string[] =>
  markdown
    .replace(/\*\*|\[project\]\/| \[[\w-]+\] \(ecmascript\)/g, "")
    .split("\n")
    .filter((line) => !/^$|^Learn more|^All exports of the module|^(?:Parsing e|E)cmascript /.test(line));

function diagnosticOf({ filePath, title, description = "", source }: Issue, places: Places): Diagnostic | undefined {
  const file = places.own((source?.filePath ?? filePath).replace(/^\[project\]\//, ""));
  const [message = title, ...rest] = [...plain(title), ...plain(description)];
  const detail = clip(rest.slice(0, 7).join("\n"), 600) || undefined;
  return file ? { file, ...(source?.range?.start ?? { line: 1 }), severity: "error", message, detail } : undefined;
}

/** What the server has answered to the call, or undefined if that is no list of issues. */
export function outcomeOf(body: string, places: Places): ProbeResult | undefined {
  const reply = v.safeParse(Reply, /^data: (.*)/m.exec(body)?.[1] ?? body);
  if (!reply.success) return undefined;
  const errors = reply.output.result.content[0].text.issues.filter(({ severity }) =>
    /^(?:error|fatal|bug)$/.test(severity),
  );
  const lines = errors.map(({ filePath, title }) => `${plain(filePath)[0]}: error: ${plain(title)[0]}`);
  const diagnostics = tidy(errors.flatMap((issue) => diagnosticOf(issue, places) ?? []));
  return {
    ok: errors.length === 0,
    lines: [`Next.js has ${errors.length} errors of compilation`, ...lines],
    notes: [],
    diagnostics,
    isComplete: true,
  };
}

/** Undefined if the server has not answered, and null if it cannot tell. */
export async function compilationIssues(
  server: DevServer,
  signal: AbortSignal,
): Promise<ProbeResult | null | undefined> {
  const { reader, tracker, home } = server;
  if ((reader.major ?? 0) < FIRST_WITH_MCP || withoutTool.has(reader)) return null;
  const reply = await urlOf(server, "_next/mcp").post(CALL, signal);
  if (!reply) return undefined;
  const body = String(reply.body ?? "");
  if (reply.status === 404 || (/requires the Turbopack|not found/.test(body.slice(0, 200)) && !body.includes("issues")))
    withoutTool.add(reader);
  return outcomeOf(body, new Places(tracker.cwd, { cwds: [home] })) ?? null;
}

async function requestPage(server: DevServer, route: string, signal: AbortSignal): Promise<ProbeResult | undefined> {
  const url = urlOf(server, route);
  const status = (await url.get(signal))?.status;
  if (status === undefined) return undefined;
  const lines = [`GET ${url.href} ${status}`];
  if (status < 300 || status >= 500) return { ok: status < 300, lines, notes: [] };
  return {
    ...untold(`The page /${route} answered ${status}, which says nothing of the edit. Pass url, of one that shows it.`),
    lines,
  };
}

/** The pages that have failed, and those that show the files. */
async function requestPages(
  server: DevServer,
  failed: string[],
  files: string[],
  signal: AbortSignal,
): Promise<ProbeResult[]> {
  const { home } = server;
  const sources = await readSources(home, signal);
  const known = sources.files.flatMap((file) => routeOf(relative(home, file)) ?? []);
  const showing = files.map((file) => routeShowing(home, sources, file));
  const routes = [...new Set([...known.filter((route) => failed.includes(`GET /${route}`)), ...showing])].filter(
    (route) => route !== undefined,
  );
  const outcomes: ProbeResult[] = [];
  for (const route of routes.slice(0, MAX_PAGES)) {
    const outcome = await requestPage(server, route, signal);
    if (!outcome) return [];
    outcomes.push(outcome);
  }
  const unseen = files.find((_, index) => showing[index] === undefined);
  if (unseen)
    outcomes.push(untold(`No page is known to show ${quote(relative(home, unseen))}. Pass url, of one that does.`));
  if (routes.length > MAX_PAGES) outcomes.push(untold(`Only ${MAX_PAGES} pages were requested. Pass fewer files.`));
  return outcomes;
}

export const NEXT: Prober = {
  concerns: (server, edited) => edited.some((file) => isCompiled(file) || isConfig(server, file)),

  async ask(server, edited, signal) {
    const issues = await compilationIssues(server, signal);
    if (issues === undefined) return [];
    if (issues?.ok === false) return [issues];
    const own = edited.filter(
      (file) => file.startsWith(`${server.home}/`) && (isCompiled(file) || isConfig(server, file)),
    );
    // That a page compiles does not show that it has stopped throwing.
    const unmended = server.reader.builds.filter(({ mended }) => !mended);
    const hasThrown = unmended.some((build) => build.hasThrown);
    const failed = hasThrown || !issues ? unmended.flatMap(({ failedRequests }) => [...failedRequests]) : [];
    const pages = failed.length > 0 || !issues ? await requestPages(server, failed, issues ? [] : own, signal) : [];
    const elsewhere =
      own.length === 0 ? [untold("Next.js may not use those files. Pass url, of a page that does.")] : [];
    return [...(issues ? [issues] : []), ...pages, ...elsewhere];
  },
};
