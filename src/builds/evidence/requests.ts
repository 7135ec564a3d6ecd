// Asks a server for the caller's URL, and one that compiles on request for what was edited.

import { resolve } from "node:path";
import { realPath } from "../../checkout.ts";
import type { LocalUrl } from "../../tasks/http.ts";
import { foreignPortNote } from "../../tasks/port.ts";
import { GENERAL } from "../parse/rules.ts";
import type { Tracker } from "../tracker.ts";
import { type DevServer, devServerOf, type ProbeResult, type Prober } from "./dev-server.ts";
import { NEXT } from "./next.ts";
import { VITE } from "./vite.ts";

interface Edit {
  paths: string[];
  time: number;
}

/** By the id of the preset. */
const PROBERS: Record<string, Prober> = { "vite-dev": VITE, next: NEXT };
/** A server may well read these for each request. */
const NO_PROGRAM = /\.(?:html?|jinja2?|j2|ejs|pug|hbs|handlebars|mustache|njk|liquid|erb|tmpl|css|svg|md|txt)$/;

/** The task's servers that can be asked about these files with no URL. */
export function serversFor(tracker: Tracker, edited: string[]): { server: DevServer; prober: Prober }[] {
  return tracker.cutter.readers.flatMap((reader) => {
    const prober = PROBERS[reader.rules.id ?? ""];
    const server = prober && devServerOf(tracker, reader);
    return server && prober.concerns(server, edited.map(realPath)) ? { server, prober } : [];
  });
}

/** A good response from a process that is older than the edit is evidence only if that reads the files anew. */
function staleness({ cutter, tree }: Tracker, url: LocalUrl, { paths, time }: Edit): "sure" | "possible" | undefined {
  const server = tree?.members.find(({ ports }) => ports.includes(url.port));
  const hasReacted = cutter.readers.some(({ rules, lastStartedAt }) => rules.onRequest || lastStartedAt >= time);
  if (paths.length === 0 || hasReacted || tree?.portSince(time) !== undefined) return undefined;
  if (paths.every((path) => cutter.readers.some(({ rules }) => rules.rereads?.test(path)))) return undefined;
  if (paths.every((path) => NO_PROGRAM.test(path))) return "possible";
  const words = server?.command?.split(" ").slice(1) ?? [];
  const isItsProgram = words.some((word) => paths.includes(resolve(server?.cwd ?? "/", word)));
  return isItsProgram || cutter.readers.some(({ rules }) => rules.start && rules !== GENERAL) ? "sure" : "possible";
}

const STALE_NOTES = {
  sure: "The server has not restarted since the edit, so its answer says nothing of it. Restart the task.",
  possible: "The server has not restarted since the edit, so this holds only if it reads the files on each request.",
};

async function requestPage(tracker: Tracker, url: LocalUrl, edit: Edit, signal: AbortSignal): Promise<ProbeResult[]> {
  const status = (await url.get(signal))?.status;
  if (status === undefined) return [];
  await tracker.tree?.look();
  const foreign = await foreignPortNote(tracker.host, [url.port], tracker.tree?.ports ?? []);
  // A redirect, to a login page for example, comes before the page itself is compiled.
  const limit = tracker.cutter.readers.some(({ rules }) => rules.onRequest) ? 300 : 400;
  const ok = status >= 500 ? false : status < limit || null;
  const stale = ok ? staleness(tracker, url, edit) : undefined;
  const notes = [
    ...(ok === null ? [`The url answered ${status}, which says nothing of the edit. Pass one that shows it.`] : []),
    ...(foreign ? [`${foreign}.`] : []),
  ];
  if (stale) notes.push(STALE_NOTES[stale]);
  return [{ ok: stale === "sure" ? null : ok, lines: [`GET ${url.href} ${status}`], notes }];
}

/** Undefined if nothing answered, which is no evidence. */
export async function request(
  tracker: Tracker,
  url: LocalUrl | undefined,
  edit: Edit,
  signal: AbortSignal,
): Promise<ProbeResult | undefined> {
  const page = url ? await requestPage(tracker, url, edit, signal) : [];
  const asked = serversFor(tracker, edit.paths).map(({ server, prober }) =>
    prober.ask(server, edit.paths.map(realPath), signal),
  );
  // What cannot be told without a URL is no longer in question with one.
  const unasked = (await Promise.all(asked)).flat().filter(({ ok }) => ok !== null || !url);
  const all = [...page, ...unasked];
  if (all.length === 0 || (url && page.length === 0 && all.every(({ ok }) => ok !== false))) return undefined;
  const ok = all.some((one) => one.ok === false) ? false : all.every((one) => one.ok) || null;
  return {
    ok,
    lines: all.flatMap(({ lines }) => lines),
    notes: all.flatMap(({ notes }) => notes),
    diagnostics: all.flatMap(({ diagnostics = [] }) => diagnostics),
    isComplete: asked.length === 1 && all.some(({ isComplete }) => isComplete),
  };
}
