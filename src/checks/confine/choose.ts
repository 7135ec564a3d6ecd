// Finds the best means that works here, by trying each.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { clip } from "../../output/budget.ts";
import type { Environment } from "../../tasks/environment.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { guard } from "./guard.ts";
import { landlock } from "./landlock.ts";
import { inRunFolder, launcher, removeRunFolder } from "./launch.ts";
import { trustedProgram } from "./machine.ts";
import type { Means } from "./means.ts";
import { stillNeeded } from "./mounts.ts";
import { PERL_ARCHITECTURES } from "./perl.ts";
import { foldersOnPath, type Policy } from "./policy.ts";
import { seatbelt } from "./seatbelt.ts";

const TRIAL_MS = 20_000;
// It has to write where it may, and fail to write and to read where it may not.
const TRIAL = `echo made >open/new; (echo changed >shut) 2>/dev/null; cat hidden/secret 2>/dev/null; cat open/new shut`;
const INSTALL = "Install bubblewrap, and let it make user namespaces.";

export interface Choice {
  /** Absent if none works. */
  means?: Means;
  /** The Perl that runs the guard, if that works. */
  guard?: string;
  /** Why each better means that is installed does not work. */
  failures: string[];
  /** What a check can do all the same, with the cure. */
  gaps: string[];
}

function prepareTrial(means: Means, perl: string | undefined, folder: string): string[] {
  const [open, hidden] = [join(folder, "open"), join(folder, "hidden")];
  for (const path of [open, hidden]) mkdirSync(path);
  writeFileSync(join(folder, "shut"), "kept\n");
  writeFileSync(join(hidden, "secret"), "secret\n");
  const rules: Policy["rules"] = new Map([
    [folder, "read"],
    [open, "write"],
    [hidden, "none"],
  ]);
  const policy = { rules, network: false, folder };
  for (const path of stillNeeded(policy, {}, [perl ?? ""])) rules.set(path, "read");
  const guarding = perl ? guard(perl, means, policy, { checkout: open, work: [join(open, "work")], outputs: [] }) : [];
  const script = perl ? `(: >open/work) 2>/dev/null; ${TRIAL}` : TRIAL;
  return [...launcher(folder, [...means.wrap(policy), ...guarding]), "/bin/sh", "-c", script];
}

/** Why it does not confine, if it does not. */
function failureOf(means: Means, perl: string | undefined, env: Environment): Promise<string | undefined> {
  return inRunFolder((folder) => {
    const [shell = "", ...words] = prepareTrial(means, perl, folder);
    const options = { cwd: folder, env: { ...env, PATH: `/usr/bin:/bin:${env.PATH}` }, timeout: TRIAL_MS };
    return new Promise<string | undefined>((resolve) => {
      execFile(shell, words, options, (error, stdout, stderr) => {
        const hasHeld = stdout === "made\nkept\n" && !existsSync(join(folder, "open/work"));
        if (error) resolve(clip(stderr.trim().split("\n")[0] || "it did not start", 200));
        else resolve(hasHeld ? undefined : "it refused nothing");
      });
    }).finally(() => removeRunFolder(folder));
  });
}

function gapsOf({ name, isIsolated }: Means, isGuarded: boolean): string[] {
  if (name === "seatbelt")
    return ["A check shares the machine's loopback, and is kept only from the servers that run when it starts."];
  if (isIsolated) {
    const work =
      "A check can change uncommitted files beyond the first 50, of which copies are kept. Install Perl, and do not run under another seccomp supervisor.";
    return isGuarded ? [] : [work];
  }
  return [
    isGuarded
      ? `A check shares the machine's loopback. It is stopped from writing .git and from reaching the network, servers and sockets by mistake, but code that sets out to do so can. ${INSTALL}`
      : `A check can write .git, change uncommitted files, of which copies are kept, and reach the network and the machine's servers and sockets. ${INSTALL}`,
  ];
}

async function tryEach(bwrap: string | undefined, perl: string | undefined, env: Environment): Promise<Choice> {
  const onLinux = [
    ...(bwrap ? [bubblewrap(bwrap)] : []),
    ...(perl ? [landlock(perl, true), landlock(perl, false)] : []),
  ];
  const failures: string[] = [];
  for (const means of process.platform === "darwin" ? [seatbelt()] : onLinux) {
    if (perl && !(await failureOf(means, perl, env)))
      return { means, guard: perl, failures, gaps: gapsOf(means, true) };
    const failure = await failureOf(means, undefined, env);
    if (!failure) return { means, failures, gaps: gapsOf(means, false) };
    // The gaps of Landlock by itself say what it means to have no namespaces.
    if (!(means.name === "landlock" && means.isIsolated))
      failures.push(`${means.name} does not work here (${failure}).`);
  }
  if (process.platform === "linux")
    failures.push(perl ? INSTALL : `Landlock needs Perl, on x64 or arm64. Install that, or bubblewrap.`);
  return { failures, gaps: [] };
}

const chosen = new Map<string, Promise<Choice>>();

/** A means that has worked is kept for as long as its programs are there. If it fails later, so does the run. */
export async function chooseMeans(env: Environment, checkout: string): Promise<Choice> {
  const isLinux = process.platform === "linux";
  const onPath = foldersOnPath(env);
  const bwrap = isLinux ? trustedProgram("bwrap", [...onPath, "/usr/bin"], checkout) : undefined;
  const perl =
    isLinux && PERL_ARCHITECTURES.includes(process.arch)
      ? trustedProgram("perl", ["/usr/bin", ...onPath], checkout)
      : undefined;
  const key = `${bwrap}\0${perl}`;
  const choosing = chosen.get(key) ?? tryEach(bwrap, perl, env);
  chosen.set(key, choosing);
  const choice = await choosing.catch((error: unknown) => {
    chosen.delete(key);
    throw error;
  });
  if (!choice.means) chosen.delete(key);
  return choice;
}

/** For the user: by which means checks are confined, why by no better one, and what that leaves open. */
export function describeChoice(choice: Choice): string {
  const { means, failures, gaps } = choice;
  return means ? [`Checks are confined by ${means.name}.`, ...failures, ...gaps].join(" ") : whyNone(choice);
}

export function whyNone({ failures }: Choice): string {
  return `Checks cannot be confined on this machine. ${failures.join(" ")}`;
}
