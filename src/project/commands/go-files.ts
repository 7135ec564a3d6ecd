// Which of a package's files a Go command builds on this machine. In doubt it builds them.

import process from "node:process";
import type { Folder } from "../folder.ts";
import type { Step } from "./steps.ts";
import { toolName } from "./tools.ts";
import { sortWords, valuesOf } from "./words.ts";

const SYSTEMS =
  /^(?:aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|linux|nacl|netbsd|openbsd|plan9|solaris|wasip1|windows|zos)$/;
const ARCHITECTURES = /^(?:386|amd64|arm|arm64|loong64|mips(?:64)?(?:le)?|ppc64(?:le)?|riscv64|s390x|sparc64|wasm)$/;
const OWN_TAGS = [process.platform, process.arch === "x64" ? "amd64" : process.arch, "unix", "gc"];
/** These depend on the toolchain and its settings. */
const UNKNOWN_TAG = /^cgo$|\./;
const TAGS = /^--?(?:build-)?tags$/;

/** 1 is true and 0 is false. What is not known lies between, and so stays unknown when it is negated. */
type Truth = number;

/** Reads the words of a `//go:build` line from its front. */
class Constraint {
  readonly #words: string[];
  readonly #tags: string[];

  constructor(line: string, tags: string[]) {
    this.#words = line.match(/&&|\|\||[!()]|[\w.]+/g) ?? [];
    this.#tags = tags;
  }

  either(): Truth {
    const left = this.#both();
    return this.#skip("||") ? Math.max(left, this.either()) : left;
  }

  #both(): Truth {
    const left = this.#one();
    return this.#skip("&&") ? Math.min(left, this.#both()) : left;
  }

  #one(): Truth {
    if (this.#skip("!")) return 1 - this.#one();
    if (this.#skip("(")) {
      const inner = this.either();
      this.#skip(")");
      return inner;
    }
    const tag = this.#words.shift();
    return tag === undefined || UNKNOWN_TAG.test(tag) ? 0.5 : Number(this.#tags.includes(tag));
  }

  #skip(word: string): boolean {
    return this.#words[0] === word && this.#words.shift() !== undefined;
  }
}

/** The tags that a name such as `file_windows_arm64_test.go` asks for. */
function tagsInName(name: string): string[] {
  const [stem = ""] = name.split(".");
  const [last = "", before = ""] = stem
    .replace(/_test$/, "")
    .split("_")
    .slice(1)
    .reverse();
  if (ARCHITECTURES.test(last)) return SYSTEMS.test(before) ? [before, last] : [last];
  return SYSTEMS.test(last) ? [last] : [];
}

/** Undefined where a variable or a linter's settings may choose them. */
function tagsOf(step: Step): string[] | undefined {
  const words = sortWords(step.words, TAGS);
  const given = valuesOf(words, TAGS).flatMap((list) => list.split(/[ ,]/));
  const settings = step.folder.lineage.flatMap((folder) =>
    folder.names.flatMap((name) => (name.startsWith(".golangci.") ? (folder.text(name) ?? "") : [])),
  );
  const isOpen =
    step.words.some((word) => word.includes("$")) ||
    step.sources.some((source) => /\bGO(?:OS|ARCH|FLAGS)\b/.test(source)) ||
    (toolName(step) === "golangci-lint" && settings.some((text) => text.includes("build-tags")));
  const modes = words.options.flatMap(([name]) => /^--?(race|msan|asan)$/.exec(name)?.[1] ?? []);
  return isOpen ? undefined : [...OWN_TAGS, ...given, ...modes];
}

/** Whether a step passes over a Go file: one for another system, for other tags, or a test beside `go build`. */
export function skipsGoFile(step: Step, folder: Folder, name: string): boolean {
  // A test may read these as data, and a file that a command names is built whatever it asks for.
  const isData = folder.dir.split("/").includes("testdata");
  const text = folder.text(name);
  if (isData || text === undefined || step.words.some((word) => word.endsWith(name))) return false;
  if (toolName(step) === "go build" && name.endsWith("_test.go")) return true;
  const tags = tagsOf(step);
  if (!tags) return false;
  const [head = ""] = text.split(/^package /m, 1);
  const line = /^\/\/go:build (.{1,1000})$/m.exec(head)?.[1];
  return !tagsInName(name).every((tag) => tags.includes(tag)) || (!!line && new Constraint(line, tags).either() === 0);
}
