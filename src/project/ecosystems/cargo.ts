import * as v from "valibot";
import type { Custom, Ecosystem } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { Table, Texts } from "../formats/manifest.ts";
import { foldersMatching } from "../workspaces.ts";

const Lints = v.optional(v.object({ clippy: Table }));
const Manifest = v.object({
  lints: Lints,
  workspace: v.optional(v.object({ exclude: Texts, lints: Lints })),
});

const manifestOf = perFolder((folder) =>
  folder.has("Cargo.toml") ? folder.manifest("Cargo.toml", "toml", Manifest) : undefined,
);

function isMember(folder: Folder): boolean {
  const root = folder.lineage.find((above) => manifestOf(above)?.workspace);
  if (!root || root === folder) return false;
  const excluded = foldersMatching(root, manifestOf(root)?.workspace?.exclude ?? []);
  return !folder.lineage.some((above) => excluded.includes(above));
}

function customs(folder: Folder): Custom[] {
  const manifest = manifestOf(folder);
  if (!manifest || isMember(folder)) return [];
  const { workspace, lints } = manifest;
  // Otherwise cargo leaves out the members that are no default ones, and those that only a path names.
  const scope = workspace ? ["--workspace"] : [];
  const usesClippy = lints?.clippy || workspace?.lints?.clippy || folder.has("clippy.toml", ".clippy.toml");
  const clippy: Custom = { kind: "lint", label: "clippy", cmd: ["cargo", "clippy", ...scope] };
  return [
    { kind: "types", label: "cargo", cmd: ["cargo", "check", ...scope] },
    ...(usesClippy ? [clippy] : []),
    // Otherwise a test that was red already hides those of every later target.
    { kind: "test", label: "cargo", cmd: ["cargo", "test", ...scope, "--no-fail-fast"] },
  ];
}

export const cargo: Ecosystem = {
  name: "cargo",
  language: "rust",
  manifests: ["Cargo.toml"],
  launcher: (_, program) => [program],
  installer: (folder) => ({
    folder,
    commands: [["cargo", "fetch"]],
    isMissing: false,
    explains: (line) => /^error: failed to download |you're using offline mode|^ {2}download of .* failed/.test(line),
  }),
  customs,
};
