import type { Ecosystem } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";

const linterConfig = (folder: Folder): string | undefined =>
  folder.lineage.flatMap((above) =>
    above.names.filter((name) => name.startsWith(".golangci.")).map((name) => above.text(name)),
  )[0];

export const go: Ecosystem = {
  name: "go",
  language: "go",
  manifests: ["go.mod"],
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
  hazard: ([program], folder) =>
    program === "golangci-lint" && /^\W*fix\W+true/m.test(linterConfig(folder) ?? "") ? "rewrites files" : undefined,
};
