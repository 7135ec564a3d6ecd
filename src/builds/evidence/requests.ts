// Asks a dev server for a page or a module, so that it compiles what was edited.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { realPath } from "../../checkout.ts";
import { Places } from "../../diagnostics/places.ts";
import { quote } from "../../output/budget.ts";
import { LocalUrl } from "../../tasks/http.ts";
import { foreignPortNote } from "../../tasks/port.ts";
import type { Reader } from "../parse/reader.ts";
import { GENERAL } from "../parse/rules.ts";
import type { Tracker } from "../tracker.ts";

/** What the requests for one edit showed. */
export interface Outcome {
  ok: boolean | null;
  /** A line for each. No response body is ever among them. */
  lines: string[];
  notes: string[];
}

interface Edit {
  paths: string[];
  time: number;
}

const MAX_MODULES = 20;
const MODULE = /\.(?:[cm]?[jt]sx?|vue|svelte|css|s[ac]ss|less|styl|json)$/;
const NOT_FOR_THE_BROWSER = /\.(?:config|test|spec|d)\.\w+$|(?:^|\/)(?:package(?:-lock)?|[jt]sconfig[\w.]*)\.json$/;
/** A server may well read these for each request. */
const NO_PROGRAM = /\.(?:html?|jinja2?|j2|ejs|pug|hbs|handlebars|mustache|njk|liquid|erb|tmpl|css|svg|md|txt)$/;
const SYNTAX_ERROR = /^\[stdin\]:(\d+)\n.*\n.*\n+(SyntaxError: .*)/m;

/** The address that Vite has printed, if the task holds its port. */
function viteAddress({ address }: Reader, tracker: Tracker): string | undefined {
  try {
    return address && tracker.tree?.ports.includes(new LocalUrl(address, "url").port) ? address : undefined;
  } catch {
    return undefined;
  }
}

/** The modules to ask each of the task's Vite servers for: the edited files, and those that it failed on before. */
export function viteModules(tracker: Tracker, edited: string[]): { file: string; url: LocalUrl; reader: Reader }[] {
  const { cwd } = tracker;
  const servers = tracker.cutter.readers.filter(({ rules }) => rules.id === "vite-dev");
  return servers.flatMap((reader) => {
    const address = viteAddress(reader, tracker);
    const home = realPath(new Places(cwd, { places: reader.channel.places }).home ?? cwd);
    const failed = reader.builds.flatMap((build) => (build.said === false ? tracker.assess(build).diagnostics : []));
    for (const { file } of failed) reader.suspects.add(resolve(cwd, file));
    const files = [...new Set([...edited, ...reader.suspects].filter(existsSync).map(realPath))];
    const served = files.filter(
      (file) => file.startsWith(`${home}/`) && MODULE.test(file) && !NOT_FOR_THE_BROWSER.test(file),
    );
    // Old failures alone say nothing of this edit.
    if (!address || !served.some((file) => edited.some((path) => realPath(path) === file))) return [];
    const path = (file: string): string => file.split("/").map(encodeURIComponent).join("/");
    return served.map((file) => ({
      file,
      reader,
      url: new LocalUrl(`${address}@fs${path(file)}${file.endsWith(".json") ? "?import" : ""}`, "url"),
    }));
  });
}

/** Vite serves plain JavaScript without parsing it, so that is left to Node, which Vite runs on. */
function syntaxProblem(file: string, code: Buffer): Promise<string | null | undefined> {
  return new Promise((resolve) => {
    const child = execFile("node", ["--check", "--input-type=module"], { timeout: 5000 }, (error, _, stderr) => {
      const [, line, message] = SYNTAX_ERROR.exec(stderr) ?? [];
      resolve(!error ? undefined : message ? `${file}:${line}: error: ${message}` : null);
    });
    child.stdin?.on("error", () => {}).end(code);
  });
}

async function requestModules(tracker: Tracker, edited: string[], signal: AbortSignal): Promise<Outcome[]> {
  const modules = viteModules(tracker, edited);
  const outcomes = modules.slice(0, MAX_MODULES).map(async ({ file, url, reader }): Promise<Outcome[]> => {
    const isPlain = /\.m?js$/.test(file);
    const { status, body } = (await url.get(signal, { accept: "*/*", body: isPlain })) ?? {};
    if (status === undefined) return [];
    const problem = status === 200 && isPlain ? (body ? await syntaxProblem(file, body) : null) : undefined;
    const ok = status >= 500 || problem ? false : status === 200 && problem !== null ? true : null;
    if (ok === false) reader.suspects.add(file);
    const notes =
      ok === null ? [`Vite's answer for ${quote(file)} (status ${status}) does not show that it compiles.`] : [];
    return [{ ok, lines: [`GET ${url.href} ${status}`, ...(problem ? [problem] : [])], notes }];
  });
  const unasked = { ok: null, lines: [], notes: [`Only the first ${MAX_MODULES} files were requested. Pass fewer.`] };
  // Whoever imports a deleted module is not among those that were requested.
  const deleted = modules.length > 0 && edited.some((path) => MODULE.test(path) && !existsSync(path));
  const unknown = { ok: null, lines: [], notes: ["A module was deleted. Also pass the files that imported it."] };
  return [
    ...(await Promise.all(outcomes)).flat(),
    ...(deleted ? [unknown] : []),
    ...(modules.length > MAX_MODULES ? [unasked] : []),
  ];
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

async function requestPage(tracker: Tracker, url: LocalUrl, edit: Edit, signal: AbortSignal): Promise<Outcome[]> {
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
): Promise<Outcome | undefined> {
  const page = url ? await requestPage(tracker, url, edit, signal) : [];
  const all = [...page, ...(await requestModules(tracker, edit.paths, signal))];
  if (all.length === 0 || (url && page.length === 0 && all.every(({ ok }) => ok !== false))) return undefined;
  const ok = all.some((one) => one.ok === false) ? false : all.every((one) => one.ok) || null;
  return { ok, lines: all.flatMap(({ lines }) => lines), notes: all.flatMap(({ notes }) => notes) };
}
