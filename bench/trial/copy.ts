// A copy of a checkout that no longer leads back to the original.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Changes } from "./code-edits.ts";

/** Where Python keeps absolute paths: editable installs, and the scripts of a virtual environment. */
const HOLDS_PATHS = /\.(?:pth|egg-link)$|\/__editable__[^/]*\.py$|\/\.?venv\/bin\/[^/]+$/;
/** Compiled files that name their source by its absolute path. */
const CACHE = /\/(?:__pycache__|node_modules\/\.cache)$/;

export const git = (dir: string, ...args: string[]): string =>
  execFileSync("git", ["-C", dir, ...args], { encoding: "utf8", maxBuffer: 2 ** 28 });

/** Tells one content of a checkout from another. */
export const contentOf = (dir: string): string =>
  Bun.hash(git(dir, "rev-parse", "HEAD") + git(dir, "diff", "HEAD")).toString(16);

/** Ignored files come too, since they hold the dependencies. */
export function copyCheckout(from: string, to: string): void {
  execFileSync("cp", ["-RPp", from, to]);
  const caches: string[] = [];
  for (const entry of readdirSync(to, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (CACHE.test(path)) {
      caches.push(path);
    } else if (entry.isSymbolicLink()) {
      const target = readlinkSync(path);
      if (!`${target}/`.startsWith(`${from}/`)) continue;
      rmSync(path);
      symlinkSync(to + target.slice(from.length), path);
    } else if (entry.isFile() && HOLDS_PATHS.test(path)) {
      const bytes = readFileSync(path);
      if (bytes.includes(from) && !bytes.includes(0)) writeFileSync(path, bytes.toString().replaceAll(from, to));
    }
  }
  for (const path of caches) rmSync(path, { recursive: true, force: true });
}

export function apply(dir: string, changes: Changes): void {
  for (const [file, text] of Object.entries(changes)) {
    const path = join(dir, file);
    mkdirSync(dirname(path), { recursive: true });
    if (text === null) rmSync(path);
    else writeFileSync(path, text);
  }
}
