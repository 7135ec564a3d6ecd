// One verdict on all tasks of a checkout.

import { join, relative } from "node:path";
import { realPath } from "../checkout.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { isMarkdown } from "../edits/files.ts";
import { NamedFiles } from "../edits/named-files.ts";
import { optionalUrl } from "../tasks/http.ts";
import type { Checker } from "./checker.ts";
import { isError, rebased } from "./errors.ts";
import { type Finding, overall } from "./finding.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { entryOf } from "./ledger/news.ts";
import type { CheckRequest } from "./process/protocol.ts";
import type { Report, Row } from "./report.ts";

// A look at the working tree gets this long, even where the call may not wait.
const LOOK_MS = 10_000;

const rank = ({ ok, state, gap }: Finding): number =>
  ok === false ? 0 : state === "building" || gap ? 1 : state === "exited" ? 4 : ok ? 2 : 3;

const placeOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column}:${message}`;

function rowOf(finding: Finding, ledger: Ledger, home: string, cwd: string): Row {
  const { errors, passedAt, diagnostics, gap, ...rest } = finding;
  const seen = new Map(
    errors().map((error) => [error.diagnostic && placeOf(error.diagnostic), entryOf(ledger, error)?.arrival.endedAt]),
  );
  // An error that the ledger does not have yet is the newest of all.
  const times = diagnostics.map((one) => (isError(one) ? (seen.get(placeOf(one)) ?? Date.now()) : 0));
  const dated = rebased(diagnostics, home, cwd).map((one, index): [number, Diagnostic] => [times[index] ?? 0, one]);
  const ownGap = gap?.kind === "missed" ? { ...gap, file: relative(cwd, join(home, gap.file)) } : gap;
  return { ...rest, gap: ownGap, diagnostics: dated.sort(([a], [b]) => b - a) };
}

export async function answerCheck(checker: Checker, request: CheckRequest, signal: AbortSignal): Promise<Report> {
  const { home } = checker;
  const { changed, timeoutMs, own } = request;
  const cwd = realPath(request.cwd);
  const deadline = Date.now() + timeoutMs;
  const url = optionalUrl(request.url, "url");
  const named = changed.map((path) => relative(home, realPath(path)));
  const lookUntil = (): number => Math.max(deadline, Date.now() + LOOK_MS);
  for (const id of own) checker.roster.adopted.add(id);
  await checker.refresh(lookUntil(), named);

  // A named file counts from its change time, even if its content is as it was.
  const edits = (): { path: string; time: number }[] => {
    const saved = changed.map((path, index) => ({
      path: named[index] ?? path,
      time: new NamedFiles([path], home).time(),
    }));
    return [...checker.edits, ...saved].sort((a, b) => a.time - b.time);
  };
  const reach = changed.length > 0 || url ? "all" : "glance";
  const misspelt = new NamedFiles(changed, home).deleted.length > 0;
  const askedAt = Date.now();
  const findings = await checker.ask(
    { reach, edits: edits(), named, misspelt, url, deadline, strangersUntil: deadline },
    signal,
  );
  if (Date.now() - askedAt > 20) await checker.refresh(lookUntil());

  const { blindness } = checker;
  const counted = edits().filter(({ path }) => !isMarkdown(path) || named.includes(path));
  const { ok, unchecked } = overall(findings, counted, blindness !== undefined);
  const rows = findings
    .filter(({ ok, state, gap }) => ok !== null || state !== "standing" || gap)
    .sort((a, b) => rank(a) - rank(b))
    .map((finding) => rowOf(finding, checker.books.ledger, home, cwd));
  // With no pass at all, every file that differs from HEAD would be listed.
  const hasPass = findings.some(({ passedAt }) => passedAt !== undefined);
  const listed = unchecked.filter((path) => hasPass || named.includes(path)).reverse();
  return { ok, rows, unchecked: listed.map((path) => relative(cwd, join(home, path))), blindness };
}
