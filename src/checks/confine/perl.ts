// Landlock and seccomp are system calls that a process makes for itself just before it runs a program. Node and Deno
// cannot make them, and Perl can, in 2 ms and with no module. Debian and Ubuntu always have it.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

/** The scripts know the numbers of the system calls on these. */
export const PERL_ARCHITECTURES = ["x64", "arm64"];

export type Entry = readonly [kind: string, value: string | number];

/** The words that run a script. It reads `entries` from a file. */
export function perlCommand(perl: string, folder: string, name: string, script: string, entries: Entry[]): string[] {
  const path = join(folder, name);
  writeFileSync(`${path}.pl`, script);
  writeFileSync(`${path}.list`, entries.map(([kind, value]) => `${kind}\0${value}\0`).join(""));
  return [perl, "-C0", `${path}.pl`, process.arch, `${path}.list`];
}
