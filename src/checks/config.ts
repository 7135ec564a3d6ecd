// The checks that the user has turned on. Their file is a stored format, which every later release has to open.

import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { checkoutOf, repositoryOf } from "../checkout.ts";
import { messageOf, UserError } from "../errors.ts";
import { clip, quote } from "../output/budget.ts";
import { anchorsOf } from "./anchors.ts";
import { ALLOWED, MAX_ALLOWED } from "./confine/allow.ts";
import { folderOf, Unwritable, writeJson, writing } from "./state-folder.ts";

export const MAX_CHECKS = 32;
export const MAX_COMMAND = 10_000;
export const MAX_SPECS = 100;
export const WHEN = ["edit", "finish", "ask"] as const;
export const CHECK_NAME = /^[A-Za-z0-9_:-]{1,60}$/;
// Version 1 has no `allow`. The builds that wrote it confine nothing, and refuse a later one.
const VERSION = 2;
const MAX_CHANGES = 100;
const MAX_SEEN = 500;
// A change takes milliseconds, so an older lock is that of a process that was killed.
const LOCK_MS = 3000;

export type Check = v.InferOutput<typeof Check>;
/** Fields of a later release are kept. */
export const Check = v.looseObject({
  name: v.pipe(v.string(), v.regex(CHECK_NAME)),
  cmd: v.pipe(v.array(v.string()), v.minLength(1)),
  /** From the top of the checkout, which is ".". */
  dir: v.optional(v.string(), "."),
  /** Git pathspecs, from the top. */
  paths: v.optional(v.array(v.string())),
  when: v.optional(v.picklist(WHEN)),
  /** How far the user has widened its confinement. It never comes from a tool's call or a file of the checkout. */
  allow: v.optional(v.pipe(v.array(v.pipe(v.string(), v.regex(ALLOWED))), v.maxLength(MAX_ALLOWED))),
});

export type ChecksFile = v.InferOutput<typeof ChecksFile>;
const ChecksFile = v.looseObject({
  version: v.picklist([1, VERSION]),
  checks: v.pipe(v.array(Check), v.maxLength(MAX_CHECKS)),
  /** The user has been offered the suggestions, or has turned checks off. */
  offered: v.optional(v.boolean(), false),
  /** Digests of the saved checks that the user has seen or been offered. */
  seen: v.optional(v.array(v.string())),
  /** The latest ones, for the user's line. `at` is in ms. */
  changes: v.optional(
    v.array(v.object({ name: v.string(), what: v.picklist(["added", "changed", "turned off"]), at: v.number() })),
    [],
  ),
});

const fileOf = (checkout: string): string => join(folderOf(checkout), "checks.json");
const none = (): ChecksFile => ({ version: VERSION, checks: [], offered: false, changes: [] });

export class DamagedChecks extends UserError {}

function parse(path: string, text: string): ChecksFile {
  let cause: string;
  try {
    const json = JSON.parse(text);
    if (json?.version > VERSION) throw new UserError(`${quote(path)} is of a later release. Upgrade overseer-mcp.`);
    const parsed = v.safeParse(ChecksFile, json);
    if (parsed.success) return parsed.output;
    cause = `${v.getDotPath(parsed.issues[0]) ?? "its content"}: ${parsed.issues[0].message}`;
  } catch (error) {
    if (error instanceof UserError) throw error;
    cause = messageOf(error);
  }
  throw new DamagedChecks(
    `The file of checks ${JSON.stringify(path)} is damaged (${clip(cause, 200)}). Correct it, or set it aside with \`overseer-mcp checks off\`.`,
  );
}

/** The checks of a directory's repository. Outside git there are none. */
export function readChecks(directory: string): ChecksFile {
  const checkout = checkoutOf(directory);
  let path = "";
  try {
    if (!checkout) return none();
    path = fileOf(checkout);
    return parse(path, new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return none();
    throw new UserError(`The file of checks ${quote(path)} cannot be read (${messageOf(error)}). Correct that.`);
  }
}

/** True also if the file cannot be read, which whoever goes on to read it will say. */
export function hasChecks(directory: string): boolean {
  try {
    return readChecks(directory).checks.length > 0;
  } catch {
    return true;
  }
}

async function lock(folder: string): Promise<() => void> {
  const path = join(folder, "checks.lock");
  const release = (): void => rmSync(path, { recursive: true, force: true });
  const isTaken = (): boolean => {
    try {
      mkdirSync(path);
      return false;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EEXIST") return true;
      throw error;
    }
  };
  while (writing(folder, isTaken)) {
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (Math.abs(age) > LOCK_MS) release();
    else await sleep(10);
  }
  return release;
}

async function change<T>(checkout: string, step: (file: ChecksFile) => T): Promise<T> {
  const release = await lock(folderOf(checkout));
  try {
    const file = readChecks(checkout);
    const result = step(file);
    const repository = repositoryOf(checkout);
    writeJson(
      fileOf(checkout),
      {
        ...file,
        version: VERSION,
        repository,
        anchors: anchorsOf(repository),
        changes: file.changes.slice(-MAX_CHANGES),
      },
      2,
    );
    return result;
  } finally {
    release();
  }
}

/** Stores a file of an earlier version in today's. */
export async function upgrade(checkout: string, { version }: ChecksFile): Promise<void> {
  if (version < VERSION) await change(checkout, () => {});
}

export function isSameCheck(a: Check, b: Check): boolean {
  const terms = ({ cmd, dir, paths, when, allow }: Check): string => JSON.stringify([cmd, dir, paths, when, allow]);
  return terms(a) === terms(b);
}

/** Fails unless these can be turned on beside the others, before anything has been run for them. */
export function ensureRoom(checkout: string, names: string[]): Promise<void> {
  return change(checkout, ({ checks }) => {
    if (new Set([...checks.map(({ name }) => name), ...names]).size <= MAX_CHECKS) return;
    throw new UserError(`A repository has at most ${MAX_CHECKS} checks. Turn some off, or join them in one script.`);
  });
}

/** Turns a check on, in place of any of its name. */
export function turnOn(checkout: string, check: Check): Promise<void> {
  return change(checkout, ({ checks, changes }) => {
    const old = checks.find(({ name }) => name === check.name);
    if (old && isSameCheck(old, check)) return;
    if (!old && checks.length >= MAX_CHECKS) throw new UserError(`A repository has at most ${MAX_CHECKS} checks.`);
    checks[old ? checks.indexOf(old) : checks.length] = check;
    changes.push({ name: check.name, what: old ? "changed" : "added", at: Date.now() });
  });
}

export function named({ checks }: Pick<ChecksFile, "checks">, name: string): Check {
  const check = checks.find((one) => one.name === name);
  if (check) return check;
  const on = checks.map((one) => one.name).join(", ");
  throw new UserError(`No check ${quote(name)} is on. Those that are: ${on || "none"}.`);
}

/** Changes what a check is allowed, and returns that. */
export function setAllowed(checkout: string, name: string, update: (old: string[]) => string[]): Promise<string[]> {
  return change(checkout, (file) => {
    const check = named(file, name);
    const allow = [...new Set(update(check.allow ?? []))];
    if (allow.length > MAX_ALLOWED)
      throw new UserError(`A check can be allowed at most ${MAX_ALLOWED} things. Allow the folder that holds some.`);
    if (allow.join() !== (check.allow ?? []).join()) file.changes.push({ name, what: "changed", at: Date.now() });
    check.allow = allow.length > 0 ? allow : undefined;
    return allow;
  });
}

/** Changes some fields of a check that is on. */
export function changeCheck(checkout: string, name: string, fields: Pick<Check, "paths" | "when">): Promise<void> {
  return change(checkout, (file) => {
    const check = named(file, name);
    if (!isSameCheck(check, { ...check, ...fields })) file.changes.push({ name, what: "changed", at: Date.now() });
    Object.assign(check, fields);
  });
}

/** For a full disk. With fewer checks and no changes, the content fits where the old one is. */
function shrink(path: string, file: ChecksFile): void {
  if (file.checks.length === 0) {
    rmSync(path, { force: true });
    return;
  }
  const content = Buffer.from(JSON.stringify({ ...file, changes: [] }));
  const padding = Buffer.alloc(Math.max(0, statSync(path).size - content.length), " ");
  try {
    writeFileSync(path, Buffer.concat([content, padding]), { flag: "r+" });
  } catch (error) {
    throw new UserError(
      `${quote(path)} cannot be written (${messageOf(error)}). \`checks off\` with no name needs no room.`,
    );
  }
}

/** Turns these checks off, or with no names all. It returns those that were on. */
export async function turnOff(checkout: string, names: string[]): Promise<string[]> {
  const step = (file: ChecksFile): string[] => {
    const off = new Set(names.length > 0 ? names.map((name) => named(file, name)) : file.checks);
    file.checks = file.checks.filter((check) => !off.has(check));
    file.changes.push(...[...off].map(({ name }) => ({ name, what: "turned off" as const, at: Date.now() })));
    file.offered = true;
    return [...off].map(({ name }) => name);
  };
  try {
    return await change(checkout, step);
  } catch (error) {
    if (!(error instanceof Unwritable)) throw error;
    const file = readChecks(checkout);
    const off = step(file);
    if (off.length > 0) shrink(fileOf(checkout), file);
    return off;
  }
}

/** Keeps a damaged file under another name, and returns that. */
export function setAside(checkout: string): string {
  const kept = `${fileOf(checkout)}.damaged-${Date.now()}`;
  writing(folderOf(checkout), () => renameSync(fileOf(checkout), kept));
  return kept;
}

/** Returns those that no caller has marked before. */
export function markSeen(checkout: string, ids: string[]): Promise<string[]> {
  return change(checkout, (file) => {
    const { seen = [] } = file;
    const fresh = ids.filter((id) => !seen.includes(id));
    file.seen = [...seen, ...fresh].slice(-MAX_SEEN);
    return fresh;
  });
}

/** True for the one caller that is to make the offer. */
export function claimOffer(checkout: string): Promise<boolean> {
  return change(checkout, (file) => {
    const isFirst = !file.offered;
    file.offered = true;
    return isFirst;
  });
}
