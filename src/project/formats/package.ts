import * as v from "valibot";
import { type Folder, perFolder } from "../folder.ts";
import { foldersMatching } from "../workspaces.ts";
import { Table, Texts } from "./manifest.ts";

const Package = v.object({
  name: v.fallback(v.optional(v.string()), undefined),
  packageManager: v.fallback(v.optional(v.string()), undefined),
  scripts: v.nullish(Table),
  wireit: v.optional(
    v.record(v.string(), v.object({ command: v.optional(v.string()), dependencies: v.optional(v.array(v.unknown())) })),
  ),
  workspaces: v.optional(v.union([v.array(v.string()), v.object({ packages: Texts })])),
  dependencies: v.fallback(Table, undefined),
  devDependencies: v.fallback(Table, undefined),
});

const MARKS = {
  pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

export const packageOf = perFolder((folder) =>
  folder.has("package.json") ? folder.manifest("package.json", "json", Package) : undefined,
);

/** The package manager that the nearest `packageManager` field or lock file names. */
export function managerOf(folder: Folder): string {
  for (const above of folder.lineage) {
    const declared = /^(?:npm|pnpm|yarn|bun)\b/.exec(packageOf(above)?.packageManager ?? "")?.[0];
    const manager = declared ?? Object.entries(MARKS).find(([, files]) => above.has(...files))?.[0];
    if (manager) return manager;
  }
  return "npm";
}

export const membersOf = perFolder((root): Folder[] => {
  const listed = (file: string, format: "json" | "yaml"): string[] | undefined =>
    root.has(file)
      ? (root.manifest(file, format, v.object({ packages: v.nullish(Texts) }))?.packages ?? undefined)
      : undefined;
  const { workspaces } = packageOf(root) ?? {};
  const own = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  const globs = listed("pnpm-workspace.yaml", "yaml") ?? own ?? listed("lerna.json", "json") ?? [];
  return foldersMatching(root, globs).filter((member) => member.has("package.json"));
});

export const membersByName = perFolder(
  (root) => new Map(membersOf(root).map((member) => [packageOf(member)?.name, member])),
);

/** The root of the workspace that a package is in, or else the package. */
export function rootOf(folder: Folder): Folder {
  return folder.ancestors.find((above) => membersOf(above).includes(folder)) ?? folder;
}

export function dependsOn(folder: Folder, name: string): boolean {
  const { dependencies, devDependencies } = packageOf(folder) ?? {};
  return name in { ...dependencies, ...devDependencies };
}

export const packageAround = (folder: Folder): Folder | undefined =>
  folder.lineage.find((one) => one.has("package.json"));
