// Turns an invocation into a confined one, and says afterwards what the run did and what it was refused.

import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { UserError } from "../../errors.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { Invocation } from "../invocation.ts";
import { type Allowed, allowedBy, mayWrite } from "./allow.ts";
import { cachesAmongPackages, cachesOf } from "./caches.ts";
import { type Choice, whyNone } from "./choose.ts";
import { guard } from "./guard.ts";
import { inRunFolder, launcher, readLog, removeRunFolder } from "./launch.ts";
import { isServerSocket, machineSockets } from "./machine.ts";
import type { Means } from "./means.ts";
import { stillNeeded } from "./mounts.ts";
import { NO_INSTALLS } from "./places.ts";
import { accessOf, type Policy, rulesFor } from "./policy.ts";
import { type Attempts, attemptsOf, deniedAmong, type Refusal, refusalsIn, refusalsSeen } from "./refusals.ts";

export interface Terms {
  /** The check's, for messages. */
  name: string;
  checkout: string;
  allow: string[];
  /** The check's own cache folder, which it may write. */
  cache: string;
  /** Further folders that it may write. */
  writable: string[];
  /** The uncommitted files that it must not change, from the top of the checkout. */
  work: string[];
  /** A source file that somebody else changes from this time on is such work too, unless it is among the `outputs`. */
  since?: number;
  outputs?: string[];
  /** What the check tried when it last passed, or else in its earliest known run. */
  previous?: Attempts;
}

/** Paths count from the top of the checkout. */
export interface Aftermath {
  /** False if confinement could not be set up, so that the command never ran. */
  hasStarted: boolean;
  /** The uncommitted files that it tried to change, and could not. */
  tried: string[];
  /** Whether it was the run that wrote a file, and no editor. Undefined where that cannot be told. */
  wrote(path: string): boolean | undefined;
  /** The refusals that some of its output speaks of. */
  refusalsIn(text: string): Refusal[];
  /** Those that the guard has seen, whether or not they did any harm. */
  refusalsSeen(): Refusal[];
  attempts?: Attempts;
}

export interface Confined {
  invocation: Invocation;
  /** It is kept from changing any of the uncommitted work. */
  isShielded: boolean;
  /** For a run that has ended, given what it printed. */
  inspect(lines: string[]): Aftermath;
  /** Removes the run's temporary files. */
  close(): void;
}

function temporaryVariables(means: Means, env: Environment, temporary: string): Environment {
  const at = (path: string): Environment =>
    Object.fromEntries(
      ["TMPDIR", "TMP", "TEMP"].flatMap((name, index) => (index === 0 || env[name] ? [[name, path]] : [])),
    );
  if (means.isIsolated) return at("/tmp");
  // Java takes no notice of TMPDIR.
  return { ...at(temporary), JAVA_TOOL_OPTIONS: `${env.JAVA_TOOL_OPTIONS ?? ""} -Djava.io.tmpdir=${temporary}`.trim() };
}

/** A read-only folder does not keep a program from connecting to a socket in it. */
function shutSockets({ rules, network }: Policy, allowed: Allowed): void {
  for (const path of machineSockets()) {
    const isAllowed = mayWrite(allowed, path) && accessOf(rules, path) === "write";
    rules.set(path, isAllowed || (network && isServerSocket(path)) ? "write" : "none");
  }
}

function enclose(
  { cmd, cwd, env: callers }: Invocation,
  terms: Terms,
  allowed: Allowed,
  { means, guard: perl }: Choice & { means: Means },
  folder: string,
): Confined {
  const { checkout, cache, writable } = terms;
  const temporary = join(folder, "tmp");
  for (const path of [temporary, cache]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const caches = cachesOf(callers, cache);
  const env = { ...callers, ...caches.moved, ...temporaryVariables(means, callers, temporary) };
  const shared = [...caches.existing, ...cachesAmongPackages(checkout)];
  const rules = rulesFor(checkout, env, allowed, shared, [temporary, cache, ...writable]).set(folder, "read");
  const policy = { rules, network: allowed.network, folder };
  const needed = means.isIsolated ? stillNeeded(policy, env, [checkout, perl ?? "", ...cmd, ...allowed.read]) : [];
  for (const path of needed) rules.set(path, "read");
  shutSockets(policy, allowed);
  const work = terms.work.map((path) => `${checkout}/${path}`);
  const shielded = perl ? [] : work.slice(0, means.maxShielded);
  for (const path of shielded) rules.set(path, "read");
  const outputs = (terms.outputs ?? []).map((path) => `${checkout}/${path}`);
  const shield = { checkout, work, since: terms.since, outputs: [...outputs, ...allowed.write] };
  const wrappers = [...means.wrap(policy), ...(perl ? guard(perl, means, policy, shield) : [])];
  return {
    invocation: { cmd: [...launcher(folder, wrappers), ...cmd], cwd, env },
    isShielded: perl !== undefined || shielded.length === work.length,
    inspect(lines) {
      const log = readLog(folder);
      const [written, moved] = [new Set(log("wrote")), new Set(log("moved"))];
      const isMoved = (path: string): boolean => moved.has(path) || (path !== "/" && isMoved(dirname(path)));
      const wrote = (path: string): boolean | undefined => {
        if (perl) return written.has(path) || isMoved(path);
        return shielded.includes(path) ? false : undefined;
      };
      const attempt = { checkout, policy, log, isGuarded: perl !== undefined, previous: terms.previous };
      return {
        hasStarted: log("started").length > 0,
        tried: [...log("work"), ...deniedAmong(lines, shielded)].map((path) => relative(checkout, path)),
        wrote: (path) => wrote(join(checkout, path)),
        refusalsIn: (text) => refusalsIn(text, attempt),
        refusalsSeen: () => refusalsSeen(attempt),
        attempts: attemptsOf(attempt),
      };
    },
    close: () => removeRunFolder(folder),
  };
}

/** `choose` finds the means. This throws if there is none, unless all is allowed. */
export async function confine(given: Invocation, terms: Terms, choose: () => Promise<Choice>): Promise<Confined> {
  const invocation = { ...given, env: { ...given.env, ...NO_INSTALLS } };
  const allowed = allowedBy(terms.allow, terms.checkout);
  if (allowed.all) {
    const inspect = (): Aftermath => ({
      hasStarted: true,
      tried: [],
      wrote: () => undefined,
      refusalsIn: () => [],
      refusalsSeen: () => [],
    });
    return { invocation, isShielded: false, inspect, close() {} };
  }
  const choice = await choose();
  const { means } = choice;
  if (!means) {
    const allowing = `overseer-mcp checks allow ${terms.name} all`;
    throw new UserError(`${whyNone(choice)} To run it unconfined, the user can give --allow all, or run: ${allowing}`);
  }
  return inRunFolder((folder) => enclose(invocation, terms, allowed, { ...choice, means }, folder));
}
