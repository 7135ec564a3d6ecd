// Works out which of the user's files a tool means by a path.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { checkoutOf, realPath } from "../checkout.ts";

const FOREIGN =
  /(?:^|\/)(?:node_modules|(?:site|dist)-packages|\.cargo\/(?:registry|git)|\.rustup|pkg\/mod|gems|lib\/python[\d.]*|\.next)\/|^(?:\/|(?:\.\.\/)+)(?:rustc|usr\/(?:local\/)?(?:include|lib|bin|share|go))\/|^<|^internal\/|^node:/;
const SKIPPED = /^\.|^(?:node_modules|target|dist|build|vendor|venv|__pycache__)$/;
const MAX_DEPTH = 4;
const MAX_FOLDERS = 2000;

/** What is known of where a tool runs. */
export interface Whereabouts {
  /** Package names or directories from the runner's lines, the surest first. */
  places?: string[];
  /** The directories of the task's processes. */
  cwds?: string[];
  /** The full paths of the files that were just edited. */
  edited?: string[];
}

function packageName(folder: string): unknown {
  try {
    return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).name;
  } catch {
    return undefined;
  }
}

/** The files under one task's directory. It lists folders once, so it is made anew for each build. */
export class Places {
  readonly #cwd: string;
  readonly #roots: string[];
  readonly #hints: Whereabouts;
  readonly #found = new Map<string, string | undefined>();
  #folders: string[] | undefined;
  #home: { path?: string } | undefined;

  constructor(cwd: string, hints: Whereabouts = {}) {
    this.#cwd = cwd;
    this.#roots = [cwd, realPath(cwd)];
    this.#hints = hints;
  }

  /** The path from the task's directory; undefined for a file that is not the user's. */
  own(printed: string): string | undefined {
    if (!this.#found.has(printed)) this.#found.set(printed, this.#locate(printed));
    return this.#found.get(printed);
  }

  exists(file: string): boolean {
    return existsSync(resolve(this.#cwd, file));
  }

  /** The directory that the runner has named for the tool. */
  get home(): string | undefined {
    this.#home ??= { path: (this.#hints.places ?? []).map((place) => this.#folderNamed(place)).find(Boolean) };
    return this.#home.path;
  }

  #locate(printed: string): string | undefined {
    let path = printed;
    if (path.startsWith("file://")) {
      try {
        path = decodeURIComponent(path.slice("file://".length));
      } catch {
        return undefined;
      }
    }
    const full = isAbsolute(path) || FOREIGN.test(path) || path.includes("\0") ? path : (this.#search(path) ?? path);
    const root = this.#roots.find((candidate) => full.startsWith(`${candidate}/`));
    const own = posix.normalize(root ? full.slice(root.length + 1) : full);
    return FOREIGN.test(own) ? undefined : own;
  }

  /** The full path of a relative one. Where it could be either of two files, the tool's own spelling stays. */
  #search(path: string): string | undefined {
    const under = (folders: (string | undefined)[]): string[] => [
      ...new Set(folders.flatMap((folder) => (folder && existsSync(join(folder, path)) ? join(folder, path) : []))),
    ];
    const only = (paths: string[]): string | undefined => (paths.length === 1 ? paths[0] : undefined);
    const { cwds = [], edited = [] } = this.#hints;
    const elsewhere = cwds.filter((folder) => !this.#roots.includes(folder));
    const found =
      only(under([this.home])) ??
      only(under(elsewhere)) ??
      only(under([this.#cwd])) ??
      only(edited.filter((file) => file.endsWith(`/${posix.normalize(path)}`))) ??
      under(this.#ancestors())[0] ??
      only(under(this.#allFolders()));
    return found && !this.#roots.some((root) => found.startsWith(`${root}/`)) ? relative(this.#cwd, found) : found;
  }

  /** Up to the top of the checkout, from which some tools count. */
  #ancestors(): string[] {
    const top = checkoutOf(this.#cwd);
    const folders: string[] = [];
    for (let folder = realPath(this.#cwd); top && folder !== top; folder = dirname(folder))
      folders.push(dirname(folder));
    return folders;
  }

  #folderNamed(place: string): string | undefined {
    if (place.includes("/") && !place.startsWith("@"))
      return this.exists(place) ? resolve(this.#cwd, place) : undefined;
    if (packageName(this.#cwd) === place) return undefined;
    const folders = this.#allFolders();
    return (
      folders.find((folder) => packageName(folder) === place) ?? folders.find((folder) => basename(folder) === place)
    );
  }

  /** The nearest first. */
  #allFolders(): string[] {
    if (this.#folders) return this.#folders;
    const queue = [{ path: this.#cwd, depth: 0 }];
    for (const { path, depth } of queue) {
      if (depth >= MAX_DEPTH || queue.length >= MAX_FOLDERS) break;
      try {
        const folders = readdirSync(path, { withFileTypes: true }).filter(
          (entry) => entry.isDirectory() && !SKIPPED.test(entry.name),
        );
        for (const { name } of folders) queue.push({ path: join(path, name), depth: depth + 1 });
      } catch {
        // A folder that cannot be read holds nothing that we could name.
      }
    }
    this.#folders = queue.slice(1, MAX_FOLDERS).map(({ path }) => path);
    return this.#folders;
  }
}
