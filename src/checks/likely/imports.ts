// Which files import which, guessed from their text. A wrong guess only changes the order of tests.

import { posix } from "node:path";
import { CODE, folderOf, nameOf, sourceOf } from "./sources.ts";

const JS_IMPORT = /(?:from|import|require|ock|Actual)[ (]+["']([^"'\n]+)["']/g;
const PYTHON_IMPORT = /^[ \t]*(?:from ([\w.]+) import (\([^)]{0,2000}|.*)|import ([\w.]+))/gm;
const JAVA_IMPORT = /^import (?:static )?([\w.]+)/gm;
const GO_IMPORT = /^(?:import |\t)(?:[\w.]+ )?"([\w./-]+)"$/gm;
const RUST_USE = /^[ \t]*(?:pub(?:\(\w+\))? )?(?:use ([\w:]+)|mod (\w+);)/gm;
/** The file that stands for its folder. */
const ENTRY = /(?:^|\/)(?:index|__init__|mod|lib)$/;

/** A file's path as an import names it. A Go file is named by its folder. */
export function moduleOf(file: string): string {
  return file.endsWith(".go") ? folderOf(file) : file.replace(CODE, "").replace(ENTRY, "");
}

function append<T>(lists: Map<string, T[]>, key: string, value: T): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

export class Imports {
  readonly #files = new Map<string, string[]>();
  /** The modules, by the last part of their paths. */
  readonly #byName = new Map<string, string[]>();
  /** The folder of each package, crate and Go module, by its name. */
  readonly #packages = new Map<string, string>();
  /** The module that a package.json names for its folder. */
  readonly #mains = new Map<string, string>();
  readonly #endings = new Map<string, string[]>();

  constructor(home: string, files: string[]) {
    for (const file of files) {
      if (CODE.test(file) && !file.endsWith("_test.go")) append(this.#files, moduleOf(file), file);
      else if (/(?:^|\/)(?:package\.json|go\.mod|Cargo\.toml)$/.test(file)) {
        const text = sourceOf(home, file);
        const name = /^\s*(?:\{?\s*"name"\s*:\s*"|module |name = ")([^"\s]+)/m.exec(text)?.[1];
        const main = /"main"\s*:\s*"([^"]+)"/.exec(text)?.[1];
        if (main) this.#mains.set(folderOf(file), moduleOf(posix.join(folderOf(file), main)));
        if (name) this.#packages.set(file.endsWith(".toml") ? name.replaceAll("-", "_") : name, folderOf(file));
      }
    }
    for (const module of this.#files.keys()) append(this.#byName, nameOf(module), module);
  }

  /** The modules that a file's text imports. */
  of(file: string, text: string): string[] {
    const found = new Set<string | undefined>();
    if (file.endsWith(".py")) {
      for (const [, from, names = "", plain] of text.matchAll(PYTHON_IMPORT)) {
        const base = this.#python(file, from ?? plain ?? "");
        const inner = (names.match(/\w+/g) ?? []).flatMap((name) => this.#exact(`${base}/${name}`) ?? []);
        for (const module of inner.length > 0 ? inner : [base]) found.add(module);
      }
    } else if (file.endsWith(".go")) {
      if (file.endsWith("_test.go")) found.add(this.#exact(folderOf(file)));
      for (const [, path = ""] of text.matchAll(GO_IMPORT)) found.add(this.#inPackage(path));
    } else if (file.endsWith(".rs")) {
      for (const [, path, child] of text.matchAll(RUST_USE)) found.add(this.#rust(file, path ?? `self::${child}`));
    } else if (/\.(?:java|kt|scala)$/.test(file)) {
      for (const [, path = ""] of text.matchAll(JAVA_IMPORT)) {
        const module = path.replaceAll(".", "/");
        found.add(this.#endingIn(module, file) ?? this.#endingIn(folderOf(module), file));
      }
    } else for (const [, path = ""] of text.matchAll(JS_IMPORT)) found.add(this.#javascript(file, path));
    return [...found].filter((module) => module !== undefined);
  }

  filesOf(module: string): string[] {
    return this.#files.get(module) ?? [];
  }

  #exact(module: string): string | undefined {
    const meant = this.#files.has(module) ? module : this.#mains.get(module);
    return meant !== undefined && this.#files.has(meant) ? meant : undefined;
  }

  /** Of the modules whose paths end so, the nearest to a file. That stands in for aliases and search paths. */
  #endingIn(ending: string, near: string): string | undefined {
    const fits =
      this.#endings.get(ending) ??
      (this.#byName.get(nameOf(ending)) ?? []).filter((module) => module === ending || module.endsWith(`/${ending}`));
    this.#endings.set(ending, fits);
    let best = fits[0];
    for (const module of fits) if (sharedLength(module, near) > sharedLength(best ?? "", near)) best = module;
    return best;
  }

  #inPackage(path: string): string | undefined {
    for (let name = path; name !== ""; name = folderOf(name)) {
      const dir = this.#packages.get(name);
      if (dir === undefined) continue;
      const rest = moduleOf(path.slice(name.length));
      const [source, top] = [`${dir}/src${rest}`, `${dir}${rest}`].map((one) => one.replace(/^\//, ""));
      return this.#exact(source ?? "") ?? this.#exact(top ?? "");
    }
    return undefined;
  }

  #javascript(file: string, path: string): string | undefined {
    if (path.startsWith(".")) {
      const module = moduleOf(posix.join(folderOf(file), path).replace(/^\.\/?$|\/$/, ""));
      return this.#exact(module) ?? this.#exact(module.replace(/(?:^|(?<=\/))(?:dist|build|lib)(?=\/|$)/, "src"));
    }
    const unaliased = moduleOf(path.replace(/^[@~#$]\w*\/|^[@~#$]/, ""));
    return this.#inPackage(path) ?? (path.includes("/") ? this.#endingIn(unaliased, file) : undefined);
  }

  #python(file: string, dotted: string): string | undefined {
    const [, dots = "", rest = ""] = /^(\.*)(.*)$/.exec(dotted) ?? [];
    const path = rest.replaceAll(".", "/");
    if (dots === "") return this.#endingIn(path, file);
    return posix.join(file, "../".repeat(dots.length), path).replace(/\/$/, "");
  }

  #rust(file: string, path: string): string | undefined {
    const [first = "", ...names] = path.split("::").filter(Boolean);
    const own = moduleOf(file);
    const crate = this.#packages.get(first);
    const starts: Record<string, string> = { self: own, super: folderOf(own), crate: file.replace(/(?<=src)\/.*/, "") };
    let module = crate === undefined ? starts[first] : posix.join(crate, "src");
    for (const name of names) module = this.#exact(`${module}/${name}`) ?? module;
    return module === undefined ? undefined : this.#exact(module);
  }
}
