// Works out which of the user's files a tool means by a path.

import { type Dirent, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { checkoutOf, realPath } from "../checkout.ts";
import { remembered } from "../remembered.ts";
import { Definitions, linesIn } from "./definitions.ts";

const FOREIGN =
  /(?:^|\/)(?:node_modules|(?:site|dist)-packages|\.cargo\/(?:registry|git)|\.rustup|pkg\/mod|gems|lib\/python[\d.]*|\.next)\/|^(?:\/|(?:\.\.\/)+)(?:rustc|usr\/(?:local\/)?(?:include|lib|bin|share|go))\/|^<|^internal\/|^node:/;
const SKIPPED = /^\.|^(?:node_modules|target|dist|build|vendor|venv|__pycache__)$/;
const MAX_DEPTH = 4;
const MAX_FOLDERS = 2000;

interface Folder {
  path: string;
  depth: number;
  /** Of its files and folders. */
  names: Set<string>;
}

/** What is known of where a tool runs. */
export interface Whereabouts {
  /** Package names or directories from the runner's lines, the surest first. */
  places?: string[];
  /** The directories of the task's processes. */
  cwds?: string[];
  /** The full paths of the files that were just edited. */
  edited?: string[];
}

const only = (paths: string[]): string | undefined => (paths.length === 1 ? paths[0] : undefined);

function packageName(folder: string): unknown {
  try {
    return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).name;
  } catch {
    return undefined;
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // A folder that cannot be read holds nothing that we could name.
    return [];
  }
}

/** The files under one task's directory. It lists folders once, so it is made anew for each build. */
export class Places {
  readonly #cwd: string;
  readonly #roots: string[];
  readonly #hints: Whereabouts;
  readonly #found = new Map<string, string | undefined>();
  readonly #existing = new Map<string, boolean>();
  readonly #projects = new Map<string, Places>();
  #folders: Folder[] | undefined;
  #above: string[] | undefined;
  #definitions: Definitions | undefined;
  #home: { path?: string } | undefined;

  constructor(cwd: string, hints: Whereabouts = {}) {
    this.#cwd = cwd;
    this.#roots = [cwd, realPath(cwd)];
    this.#hints = hints;
  }

  /** The path from the task's directory; undefined for a file that is not the user's. */
  own(printed: string): string | undefined {
    return remembered(this.#found, printed, () => this.#locate(printed));
  }

  exists(file: string): boolean {
    return remembered(this.#existing, file, () => existsSync(resolve(this.#cwd, file)));
  }

  /** It exists under the task's directory, or elsewhere in its checkout. */
  isInProject(file: string): boolean {
    const tops = isAbsolute(file) ? this.#ancestors() : undefined;
    return this.exists(file) && (!tops || tops.some((top) => file.startsWith(`${top}/`)));
  }

  /** A file of the JVM's package `com/shop`, which lies in such a folder under some root. */
  inPackage(folder: string, name: string): string | undefined {
    const file = this.own(posix.join(folder, name));
    return file && this.exists(file) ? file : undefined;
  }

  /** A file of the Go package `example.com/shop/cart`, whose folder is some end of that path. */
  inModule(importPath: string, name: string): string | undefined {
    return remembered(this.#found, `${importPath}\0${name}`, () => {
      const steps = importPath.split("/").filter(Boolean);
      return steps.map((_, from) => this.inPackage(steps.slice(from).join("/"), name)).find(Boolean) ?? this.own(name);
    });
  }

  /**
   * The same files, for a runner whose paths count from the folder of one of its projects. Of the folders that have the
   * test's file, that is the one with the project's name, or else the only one whose file has the test's title.
   */
  inProject(project: string, file: string, title = ""): Places {
    const folder = (fits: (path: string) => boolean): string | undefined =>
      only(this.#foldersWith(file).filter((path) => this.exists(join(path, file)) && fits(path)));
    const named = (): string | undefined =>
      folder((path) => packageName(path) === project) ?? folder((path) => basename(path) === project);
    const path =
      remembered(this.#found, `${project}\0\0${file}`, named) ??
      folder((one) => linesIn(join(one, file)).some((line) => line.includes(title)));
    if (path === undefined) return this;
    return remembered(this.#projects, path, () => {
      const places = new Places(this.#cwd, this.#hints);
      [places.#home, places.#folders] = [{ path }, this.#folders];
      return places;
    });
  }

  /** Where the project's tests are defined. */
  get definitions(): Definitions {
    const files = ({ path, names }: Folder): string[] => [...names].map((one) => relative(this.#cwd, join(path, one)));
    this.#definitions ??= new Definitions(this.#cwd, this.#allFolders().flatMap(files));
    return this.#definitions;
  }

  /** A text with the paths under the task's directory counted from there. */
  shorten(text: string): string {
    if (!text.includes("/")) return text;
    // A root such as /app may just as well be the start of a URL's path.
    const roots = this.#roots.filter((root) => root.lastIndexOf("/") > 0 && text.includes(root));
    return roots.reduce((rest, root) => rest.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, ""), text);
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
    const { cwds = [], edited = [] } = this.#hints;
    const elsewhere = cwds.filter((folder) => !this.#roots.includes(folder));
    const found =
      only(under([this.home])) ??
      only(under(elsewhere)) ??
      only(under([this.#cwd])) ??
      only(edited.filter((file) => file.endsWith(`/${posix.normalize(path)}`))) ??
      under(this.#ancestors())[0] ??
      only(under(this.#foldersWith(path)));
    return found && !this.#roots.some((root) => found.startsWith(`${root}/`)) ? relative(this.#cwd, found) : found;
  }

  /** Up to the top of the checkout, from which some tools count. */
  #ancestors(): string[] {
    if (this.#above) return this.#above;
    const top = checkoutOf(this.#cwd);
    const folders: string[] = [];
    for (let folder = realPath(this.#cwd); top && folder !== top; folder = dirname(folder))
      folders.push(dirname(folder));
    this.#above = folders;
    return folders;
  }

  #folderNamed(place: string): string | undefined {
    if (place.includes("/") && !place.startsWith("@"))
      return this.exists(place) ? resolve(this.#cwd, place) : undefined;
    if (packageName(this.#cwd) === place) return undefined;
    const folders = this.#allFolders()
      .slice(1)
      .map(({ path }) => path);
    return (
      folders.find((folder) => packageName(folder) === place) ?? folders.find((folder) => basename(folder) === place)
    );
  }

  /** The nearest first. */
  #allFolders(): Folder[] {
    if (this.#folders) return this.#folders;
    const queue: Folder[] = [{ path: this.#cwd, depth: 0, names: new Set() }];
    for (const { path, depth, names } of queue) {
      for (const entry of entriesOf(path)) {
        names.add(entry.name);
        const isSearched = entry.isDirectory() && !SKIPPED.test(entry.name);
        if (isSearched && depth < MAX_DEPTH && queue.length < MAX_FOLDERS)
          queue.push({ path: join(path, entry.name), depth: depth + 1, names: new Set() });
      }
    }
    this.#folders = queue;
    return queue;
  }

  /** The folders in which a relative path may begin. */
  #foldersWith(path: string): string[] {
    const [first = ""] = posix.normalize(path).split("/");
    return this.#allFolders().flatMap((folder) => (first === ".." || folder.names.has(first) ? folder.path : []));
  }
}
