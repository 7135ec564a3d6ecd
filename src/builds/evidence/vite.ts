// Asks Vite's dev server for what an edit may have broken, so that it compiles that.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { realPath } from "../../checkout.ts";
import type { Diagnostic } from "../../diagnostics/diagnostics.ts";
import { quote } from "../../output/budget.ts";
import {
  type DevServer,
  isCompiled,
  isConfig,
  MODULE,
  NOT_FOR_THE_BROWSER,
  type ProbeResult,
  type Prober,
  untold,
  urlOf,
} from "./dev-server.ts";
import { MAX_SOURCES, mayMean, pathsOf, type Reference, readReferences, readSources, referencesIn } from "./imports.ts";

const MAX_MODULES = 20;
/** From the server's directory. Other HTML may be another server's template. */
const PAGE = /^(?!public\/|(?:.*\/)?(?:templates|views)\/)(?:[^/]*|.*\/index)\.html$/;
const STYLE_SHEET = /\.(?:css|s[ac]ss|less|styl)$/;
const SCRIPT = /\.(?:[cm]?[jt]sx?)$/;
const SYNTAX_ERROR = /^\[stdin\]:(\d+)\n.*\n.*\n+(SyntaxError: .*)/m;

type Problem = Pick<Diagnostic, "line" | "message">;

const isOwn = ({ home }: DevServer, file: string): boolean =>
  file.startsWith(`${home}/`) && !NOT_FOR_THE_BROWSER.test(file);
const isPage = ({ home }: DevServer, file: string): boolean => PAGE.test(relative(home, file));
const isServed = (server: DevServer, file: string): boolean =>
  isOwn(server, file) && (MODULE.test(file) || isPage(server, file));
const isImportable = (server: DevServer, file: string): boolean => isOwn(server, file) && isCompiled(file);

/** Vite serves plain JavaScript without parsing it, so that is left to Node, which Vite runs on. Null if that fails. */
function syntaxProblems(code: Buffer): Promise<Problem[] | null> {
  return new Promise((resolve) => {
    const child = execFile("node", ["--check", "--input-type=module"], { timeout: 5000 }, (error, _, stderr) => {
      const [, line, message] = SYNTAX_ERROR.exec(stderr) ?? [];
      resolve(!error ? [] : message ? [{ line: Number(line), message }] : null);
    });
    child.stdin?.on("error", () => {}).end(code);
  });
}

/**
 * Vite answers 200 for a file that it has compiled before, though what that imports is gone, and never looks at what
 * a page or a style sheet links to.
 */
async function danglingIn({ home }: DevServer, file: string, body: string, gone: string[]): Promise<Problem[]> {
  if (gone.length === 0) return [];
  const served = referencesIn(file, body).map(({ specifier }) => specifier.replace(/^.*\/@fs(?=\/)/, ""));
  const isDangling = (reference: Reference, target: string): boolean => {
    const paths = pathsOf(reference, home);
    if (paths.includes(target)) return !paths.some(existsSync);
    // Only Vite knows what an alias means, and which extension it has chosen.
    return (
      mayMean(reference, home, target) &&
      served.some((url) => url.startsWith("/") && target.endsWith(url)) &&
      !isReplaced(target)
    );
  };
  const references = await readReferences(file);
  return references.filter((reference) => gone.some((target) => isDangling(reference, target))).map(missing);
}

const missing = ({ line, specifier }: Reference): Problem => ({ line, message: `"${specifier}" does not exist` });

/** The same specifier now means a file with another extension, or a folder's index. */
function isReplaced(gone: string): boolean {
  const stem = gone.replace(/(?:\/index)?\.\w+$/, "");
  return (
    SCRIPT.test(gone) &&
    ["js", "jsx", "ts", "tsx", "mjs"].some((end) => existsSync(`${stem}.${end}`) || existsSync(`${stem}/index.${end}`))
  );
}

/** The scripts of a page that are files of the project. Vite answers a request for a missing one with the page itself. */
async function scriptsOf({ home }: DevServer, page: string): Promise<{ found: string[]; problems: Problem[] }> {
  const roots = [home, resolve(page, "..")];
  const scripts = (await readReferences(page))
    .filter(({ specifier }) => SCRIPT.test(specifier) && /^(?:\.|\/(?![/@]))/.test(specifier))
    .map((reference) => ({ reference, path: roots.flatMap((root) => pathsOf(reference, root)).find(existsSync) }));
  // Another server may be behind a path that leads to no folder here.
  const isMeantHere = (reference: Reference): boolean =>
    reference.specifier.startsWith("/src/") || /\.[jt]sx$|\.ts$/.test(reference.specifier);
  return {
    found: scripts.flatMap(({ path }) => (path && !path.includes("/public/") ? path : [])),
    problems: scripts
      .filter(({ path, reference }) => !path && isMeantHere(reference))
      .map(({ reference }) => missing(reference)),
  };
}

/** The faults of a file that Vite has served. Null if they cannot be told. */
async function overlooked(server: DevServer, file: string, body: Buffer, gone: string[]): Promise<Problem[] | null> {
  const syntax = /\.m?js$/.test(file) ? await syntaxProblems(body) : [];
  const ofPage = isPage(server, file) ? (await scriptsOf(server, file)).problems : [];
  return syntax && [...syntax, ...ofPage, ...(await danglingIn(server, file, String(body), gone))];
}

/** Of a file that it has refused. Its log places a missing import, but not a style sheet's missing image. */
async function unplaced(server: DevServer, file: string, gone: string[]): Promise<Problem[]> {
  return STYLE_SHEET.test(file) ? danglingIn(server, file, "", gone) : [];
}

async function request(server: DevServer, file: string, gone: string[], signal: AbortSignal): Promise<ProbeResult[]> {
  const asPage = isPage(server, file);
  // Under @fs, a page is served as it is.
  const url = urlOf(
    server,
    asPage ? relative(server.home, file) : `@fs${file}`,
    file.endsWith(".json") ? "?import" : "",
  );
  const { status, body } = (await url.get(signal, { accept: asPage ? "text/html" : "*/*", body: true })) ?? {};
  if (status === undefined) return [];
  const lines = [`GET ${url.href} ${status}`];
  // For a path that it does not serve, Vite falls back on the page.
  const isAnswered = status === 200 && body !== undefined && (asPage || !/^\s*</.test(body.toString("utf8", 0, 100)));
  const problems =
    status >= 500 ? await unplaced(server, file, gone) : isAnswered ? await overlooked(server, file, body, gone) : null;
  if (!problems) {
    const note = `Vite's answer for ${quote(file)} (status ${status}) does not show that it compiles.`;
    return [{ ok: null, lines, notes: [note] }];
  }
  const ok = status === 200 && problems.length === 0;
  if (!ok) server.reader.suspects.add(file);
  const name = relative(realPath(server.tracker.cwd), file);
  const diagnostics = problems.map((problem): Diagnostic => ({ file: name, severity: "error", ...problem }));
  lines.push(...problems.map(({ line, message }) => `${name}:${line}: error: ${message}`));
  return [{ ok, lines, notes: [], diagnostics }];
}

async function importersOf(
  server: DevServer,
  gone: string[],
  signal: AbortSignal,
): Promise<{ files: string[]; outcomes: ProbeResult[] }> {
  if (gone.length === 0) return { files: [], outcomes: [] };
  const { references, isWhole } = await readSources(server.home, signal);
  const files = references
    .filter((reference) => gone.some((target) => mayMean(reference, server.home, target)))
    .map(({ file }) => file);
  const cut = untold(`A file was deleted, and only ${MAX_SOURCES} were searched for its importers. Pass those too.`);
  return { files, outcomes: [isWhole ? { ok: true, lines: [], notes: [] } : cut] };
}

export const VITE: Prober = {
  // Old failures alone say nothing of this edit. A file that is back may be the one that they missed.
  concerns: (server, edited) =>
    edited.some(
      (file) =>
        isServed(server, file) ||
        isConfig(server, file) ||
        (isImportable(server, file) && (!existsSync(file) || server.reader.suspects.size > 0)),
    ),

  async ask(server, edited, signal) {
    const { tracker, reader, home } = server;
    const failed = reader.builds.flatMap((build) => (build.said === false ? tracker.assess(build).diagnostics : []));
    for (const { file } of failed) reader.suspects.add(realPath(resolve(tracker.cwd, file)));
    const isGone = (file: string): boolean => isImportable(server, file) && !existsSync(file);
    const deleted = edited.filter(isGone);
    const importers = await importersOf(server, deleted, signal);
    if (importers.files.length > 0) for (const file of deleted) reader.suspects.add(file);
    // For a page, Vite goes on by itself to compile all that it imports, and logs what fails.
    const entry = edited.some((file) => isConfig(server, file)) ? [join(home, "index.html")] : [];
    const named = [...edited, ...entry, ...importers.files, ...reader.suspects].filter(existsSync);
    const scripts = await Promise.all(
      named.filter((file) => isPage(server, file)).map((page) => scriptsOf(server, page)),
    );
    const files = [...new Set([...named, ...scripts.flatMap(({ found }) => found)])].filter((file) =>
      isServed(server, file),
    );
    const gone = [...reader.suspects].filter(isGone);
    const answers = await Promise.all(files.slice(0, MAX_MODULES).map((file) => request(server, file, gone, signal)));
    if (answers.some((answer) => answer.length === 0)) return [];
    const unasked =
      files.length > MAX_MODULES ? [untold(`Only the first ${MAX_MODULES} files were requested. Pass fewer.`)] : [];
    return [...answers.flat(), ...importers.outcomes, ...unasked];
  },
};
