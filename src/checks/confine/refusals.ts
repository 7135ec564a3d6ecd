// Tells from a failed run's words, and from the guard's log, what confinement refused it.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { isWithin, realPath } from "../../checkout.ts";
import { quote } from "../../output/budget.ts";
import { wordFor } from "./allow.ts";
import type { Log } from "./guard.ts";
import { isServerSocket, isSocket, machinePorts } from "./machine.ts";
import { TOOL_OUTPUT } from "./places.ts";
import { accessOf, type Policy } from "./policy.ts";

const MAX_LINES = 200;
const MAX_LINE = 2000;
const DENIED = /EROFS|EACCES|EPERM|read-only file ?system|permission denied|not permitted|AccessDenied/i;
const MISSING = /ENOENT|no such file|NoSuchFile|FileNotFound/i;
const NO_NETWORK =
  /ENETUNREACH|EAI_AGAIN|ENOTFOUND|network is unreachable|name resolution|(?:not|n't) resolve host|UnknownHost|no such host|nodename nor servname|failed to lookup address/i;
const NO_CONNECTION =
  /ECONNREFUSED|connection ?refused|connect E[A-Z]+|(?:not|n't|unable to|failed to) (?:connect|reach)|connection to .* failed|fetch failed|dial (?:tcp|unix)/i;
const TOOLS_OWN = /\/\.(?:config|cache|local|npm|yarn|bun|cargo|rustup|m2|gradle)\//;
const PATH = /(?<=['"`])\/[^'"`]+(?=['"`])|(?<![\w.:/])\/[^\s'"`:,;()]+/g;

export interface Refusal {
  /** Completes "It was not allowed to". */
  what: string;
  /** The word for `checks allow` that lifts it. */
  allow: string;
}

/** What the guard has seen of a run, to compare the next with. */
export interface Attempts {
  /** The ports of the suite's own servers. */
  bound: string[];
  /** The paths that it was not allowed to write. */
  refused: string[];
}

export interface Attempt {
  checkout: string;
  policy: Policy;
  log: Log;
  isGuarded: boolean;
  previous?: Attempts;
}

const ownPorts = ({ log, previous }: Attempt): string[] => [...new Set([...log("bound"), ...(previous?.bound ?? [])])];

export const attemptsOf = (attempt: Attempt): Attempts => ({
  bound: ownPorts(attempt).slice(0, MAX_LINES),
  refused: attempt.log("write").slice(0, MAX_LINES),
});

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

function ofWrite(path: string, { checkout, policy }: Attempt): Refusal {
  const rule = [...policy.rules.keys()].findLast(
    (one) => one !== checkout && isWithin(checkout, one) && isWithin(one, path),
  );
  const around = nearestExisting(path);
  // The whole home folder is too much to suggest for one new file.
  const target = rule ?? (isWithin(around, homedir()) && around !== "/tmp" ? path : around);
  return { what: `write ${quote(path)}`, allow: wordFor("write", target, checkout) };
}

function ofFiles(lines: string[], attempt: Attempt): Refusal[] {
  const { checkout, policy, log, isGuarded } = attempt;
  const tried = log("write");
  return lines.flatMap((line) => {
    const isDenied = DENIED.test(line);
    const named = (line.match(PATH) ?? []).map((path) => realPath(resolve(path))).filter((path) => !isSocket(path));
    const unwritable = named.filter((path) => accessOf(policy.rules, path) === "read");
    const written = isGuarded ? tried.filter((path) => line.includes(basename(path))) : unwritable;
    if (isDenied && written.length > 0) return written.map((path) => ofWrite(path, attempt));
    const hidden = named.filter((path) => accessOf(policy.rules, path) === "none" && existsSync(path));
    return hidden.map((path) => ({ what: `read ${quote(path)}`, allow: wordFor("read", path, checkout) }));
  });
}

function ofSockets(text: string, { checkout, policy, log }: Attempt): Refusal[] {
  const named = text.match(PATH) ?? [];
  // The C library asks sockets of its own, and does without them.
  const tried = log("socket").filter((path) => isServerSocket(path) || text.includes(basename(path)));
  const paths = [...tried, ...named].filter(isSocket).map(realPath);
  return paths.flatMap((path) => {
    if (accessOf(policy.rules, path) === "write") return [];
    const allow = isServerSocket(path) && !policy.network ? "network" : wordFor("write", path, checkout);
    return { what: `connect to ${quote(path)}`, allow };
  });
}

function ofServers(ports: string[]): Refusal[] {
  const served = ports.length > 0 ? machinePorts().filter((port) => ports.includes(`${port}`)) : [];
  return served.map((port) => ({ what: `connect to this machine's server on port ${port}`, allow: "network" }));
}

/** A port that the suite serves itself is its own, though the user's dev server may have the same. */
function othersPorts(attempt: Attempt): string[] {
  const own = ownPorts(attempt);
  return attempt.policy.network ? [] : attempt.log("port").filter((port) => !own.includes(port));
}

function ofNetwork(text: string, attempt: Attempt): Refusal[] {
  const { policy, log, isGuarded } = attempt;
  if (policy.network) return [];
  const isUnconnected = NO_CONNECTION.test(text);
  const isRemote = isGuarded
    ? log("remote").length > 0 && (isUnconnected || NO_NETWORK.test(text))
    : NO_NETWORK.test(text);
  const tried = isGuarded ? othersPorts(attempt) : (text.match(/\d{2,5}/g) ?? []);
  return [
    ...(isUnconnected ? ofServers(tried) : []),
    ...(isRemote ? [{ what: "reach the network", allow: "network" }] : []),
  ];
}

/** Tools try to keep logs, counters and indexes, under names that change, and do without them. */
function isHarmless(path: string, { checkout, previous }: Attempt): boolean {
  if (TOOL_OUTPUT.test(`${path}/`) || path.endsWith("/index.lock")) return true;
  if (isWithin(checkout, path)) return previous?.refused.includes(path) === true;
  return previous?.refused.some((other) => dirname(other) === dirname(path)) || TOOLS_OWN.test(path);
}

/** What the guard has refused, though no output may speak of it. A write that the previous run did without is left out. */
export function refusalsSeen(attempt: Attempt): Refusal[] {
  const writes = attemptsOf(attempt).refused.filter((path) => !isHarmless(path, attempt));
  return [
    ...ofSockets("", attempt),
    ...ofServers(othersPorts(attempt)),
    ...writes.map((path) => ofWrite(path, attempt)),
  ];
}

/** Rust's programs put a denial some lines below the path that it is about. */
const causedBy = (text: string): string[] =>
  (text.match(/^.{1,2000}\n+Caused by:\n.{1,2000}/gm) ?? [])
    .slice(0, MAX_LINES)
    .map((one) => one.replaceAll("\n", " "))
    .filter((one) => DENIED.test(one));

/** The refusals that a failure's text speaks of. One that the run has got over without a word caused no failure. */
export function refusalsIn(text: string, attempt: Attempt): Refusal[] {
  const all = text.split("\n").map((line) => line.slice(0, MAX_LINE));
  const matching = (...signs: RegExp[]): string[] =>
    [...new Set(all.filter((line) => signs.some((sign) => sign.test(line))))].slice(0, MAX_LINES);
  const complaints = matching(DENIED, MISSING, NO_NETWORK, NO_CONNECTION).join("\n");
  if (complaints === "") return [];
  const found = [
    ...ofSockets(complaints, attempt),
    ...ofNetwork(complaints, attempt),
    ...ofFiles([...matching(DENIED, MISSING), ...causedBy(text)], attempt),
  ];
  return [...new Map(found.map((refusal) => [refusal.what, refusal])).values()];
}

/** Without the guard, only a run's words show which of some shielded files it tried to change. */
export function deniedAmong(lines: string[], paths: string[]): string[] {
  if (paths.length === 0) return [];
  const complaints = lines.filter((line) => DENIED.test(line) || /EBUSY|resource busy/i.test(line));
  return paths.filter((path) => complaints.some((line) => line.includes(basename(path))));
}
