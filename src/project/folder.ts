import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type * as v from "valibot";
import { messageOf } from "../errors.ts";
import { clip } from "../output/budget.ts";
import { type Format, parseManifest } from "./formats/manifest.ts";

export const MAX_FOLDERS = 2000;
export const MAX_FILE_BYTES = 1024 * 1024;

/** One reading of a checkout. Whatever cannot be read counts as absent, and is noted in `problems`. */
export class Tree {
  readonly problems = new Set<string>();
  readonly top: Folder;
  readonly #folders = new Map<string, Folder>();
  #listed = 0;

  constructor(path: string) {
    this.top = new Folder(this, path, ".");
    this.#folders.set(".", this.top);
  }

  /** Undefined outside the checkout. */
  folderAt(path: string): Folder | undefined {
    const dir = relative(this.top.path, path) || ".";
    if (/^\.\.(?:\/|$)/.test(dir)) return undefined;
    const folder = this.#folders.get(dir) ?? new Folder(this, path, dir);
    this.#folders.set(dir, folder);
    return folder;
  }

  /** Counts a folder against the limit. */
  mayList(): boolean {
    if (++this.#listed <= MAX_FOLDERS) return true;
    this.problems.add(`Only the first ${MAX_FOLDERS} folders were searched, which is the limit.`);
    return false;
  }
}

/** Makes a reader do its work once for each folder. */
export function perFolder<T>(read: (folder: Folder) => T): (folder: Folder) => T {
  const known = new WeakMap<Folder, { value: T }>();
  return (folder) => {
    const entry = known.get(folder) ?? { value: read(folder) };
    known.set(folder, entry);
    return entry.value;
  };
}

const entriesOf = perFolder((folder): Map<string, Dirent> => {
  const list = (): Dirent[] => readdirSync(folder.path, { withFileTypes: true });
  const entries = (folder.tree.mayList() && folder.attempt(".", list)) || [];
  return new Map(entries.sort((a, b) => (a.name < b.name ? -1 : 1)).map((entry) => [entry.name, entry]));
});

export class Folder {
  readonly tree: Tree;
  readonly path: string;
  /** From the top, which is ".". */
  readonly dir: string;

  constructor(tree: Tree, path: string, dir: string) {
    this.tree = tree;
    this.path = path;
    this.dir = dir;
  }

  at(path: string): Folder | undefined {
    return this.tree.folderAt(resolve(this.path, path));
  }

  /** The folders around this one, from the nearest to the top. */
  get ancestors(): Folder[] {
    return (this.dir === "." ? undefined : this.at(".."))?.lineage ?? [];
  }

  get lineage(): Folder[] {
    return [this, ...this.ancestors];
  }

  get names(): string[] {
    return [...entriesOf(this).keys()];
  }

  /** Links are left out, so that no search goes in circles or leaves the checkout. */
  get children(): Folder[] {
    return [...entriesOf(this).values()].flatMap((entry) => (entry.isDirectory() && this.at(entry.name)) || []);
  }

  /** The first of these names that is here. */
  find(...names: string[]): string | undefined {
    return names.find((name) => entriesOf(this).has(name));
  }

  has(...names: string[]): boolean {
    return this.find(...names) !== undefined;
  }

  text(name: string): string | undefined {
    return this.attempt(name, () => {
      const path = resolve(this.path, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      // Reading a FIFO or a device would never end.
      if (!stats?.isFile()) return undefined;
      if (stats.size > MAX_FILE_BYTES) throw new Error("it is over 1 MiB, which is the limit");
      return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
    });
  }

  manifest<T>(name: string, format: Format, schema: v.GenericSchema<unknown, T>): T | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : this.attempt(name, () => parseManifest(text, format, schema));
  }

  attempt<T>(name: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      const isAbsent = error instanceof Error && "code" in error && /^(?:ENOENT|ENOTDIR)$/.test(String(error.code));
      const subject = name === "." ? `The folder ${this.dir}` : join(this.dir, name);
      const cause = messageOf(error).replace(/\.$/, "");
      if (!isAbsent) this.tree.problems.add(clip(`${subject} cannot be read: ${cause}.`, 300));
      return undefined;
    }
  }
}
