import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import process from "node:process";
import type { Ecosystem } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";

const linterConfig = (folder: Folder): string | undefined =>
  folder.lineage.flatMap((above) =>
    above.names.filter((name) => name.startsWith(".golangci.")).map((name) => above.text(name)),
  )[0];

function hasCgo(): boolean {
  const { CGO_ENABLED, CC, PATH = "" } = process.env;
  const compiler = CC?.split(" ")[0] || "gcc";
  return CGO_ENABLED !== "0" && PATH.split(delimiter).some((folder) => existsSync(resolve(folder, compiler)));
}

export const go: Ecosystem = {
  name: "go",
  language: "go",
  manifests: ["go.mod"],
  launcher: (_, program) => [program],
  installer: (folder) => ({
    folder,
    commands: [["go", "mod", "download"]],
    isMissing: false,
    explains: (line) => /module lookup disabled by GOPROXY=off|: Get "https:.*\/@v\/.*": dial tcp/.test(line),
  }),
  customs(folder) {
    if (!folder.has("go.mod")) return [];
    return [
      // Without -o, a module with one command gets its binary written into the checkout.
      { kind: "types", label: "go", cmd: ["go", "build", "-o", "/dev/null", "./..."] },
      { kind: "lint", label: "vet", cmd: ["go", "vet", "./..."] },
      { kind: "test", label: "go", cmd: ["go", "test", "./..."] },
    ];
  },
  hazard([program, ...args], folder) {
    if (program === "golangci-lint" && /^\W*fix\W+true/m.test(linterConfig(folder) ?? "")) return "rewrites files";
    const isRace = /^(?:go|gotestsum)$/.test(program ?? "") && args.includes("-race");
    return isRace && process.platform === "linux" && !hasCgo()
      ? "needs cgo for -race, which is off or has no C compiler"
      : undefined;
  },
};
