// Knows which file of a crate defines which test.

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { realPath } from "../../../checkout.ts";
import { linesIn } from "../../../diagnostics/definitions.ts";
import { remembered } from "../../../remembered.ts";

/** Ends the name of a doctest, in place of its line, which any edit above it would change. */
export const DOCTEST = "(doctest)";

export interface Identity {
  file: string;
  name: string;
  /** Of a doctest. */
  line?: number;
}

/** One target of a package. Its paths are from the top of the checkout. */
export class Crate {
  readonly root: string;
  readonly #home: string;
  readonly #workspace: string;
  readonly #modules = new Map<string, string>();
  readonly #functions = new Map<string, Map<string, number>>();

  /** `source` is the crate's root file, from the `workspace`. */
  constructor(home: string, workspace: string, source: string) {
    this.#home = realPath(home);
    this.#workspace = workspace;
    this.root = this.fromHome(source);
  }

  /** For a path as the compiler prints it. */
  fromHome(path: string): string {
    return relative(this.#home, resolve(this.#workspace, path));
  }

  identityOf(printed: string): Identity {
    const [, path, item = "", line] = /^(.+?) - (.*?)\(line (\d+)\)/.exec(printed) ?? [];
    if (path) return { file: this.fromHome(path), name: item + DOCTEST, line: Number(line) };
    return { file: this.#fileOf(printed.slice(0, Math.max(0, printed.lastIndexOf("::")))), name: printed };
  }

  lineOf({ file, name, line }: Identity): number {
    const definitions = (): Map<string, number> =>
      new Map(linesIn(join(this.#home, file)).map((text, index) => [/\bfn (\w+)/.exec(text)?.[1] ?? "", index + 1]));
    return line ?? remembered(this.#functions, file, definitions).get(name.split("::").at(-1) ?? "") ?? 1;
  }

  /** A module without a file of its own is in that of its parent. */
  #fileOf(module: string): string {
    if (module === "") return this.root;
    return remembered(this.#modules, module, () => {
      const steps = module.split("::").map((step) => step.replace(/^r#/, ""));
      const stem = join(dirname(this.root), ...steps);
      const own = [`${stem}.rs`, join(stem, "mod.rs")].find((file) => existsSync(join(this.#home, file)));
      return own ?? this.#fileOf(steps.slice(0, -1).join("::"));
    });
  }
}
