// Where a package's dependencies are, and what installs them.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Installer } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";
import { dependsOn, managerOf, membersOf, packageOf, rootOf } from "../formats/package.ts";

const PACKAGES: Record<string, string> = { tsc: "typescript", biome: "@biomejs/biome" };
/** The words of Node, Bun, jest, Vite and tsc. The name is that of the package, without a path inside it. */
const NOT_FOUND =
  /(?:Cannot find (?:module|package|type definition file for)|Failed to (?:resolve import|load url)|Could not resolve:?) ["']?((?:@[\w.-]+\/)?\w[\w.-]*)/;

/** Tools make the folder for their caches, whose names begin with a dot. */
function hasPackages(folder: Folder): boolean {
  return folder.has(".pnp.cjs") || Boolean(folder.at("node_modules")?.names.some((name) => !name.startsWith(".")));
}

export function installer(project: Folder): Installer | undefined {
  const root = rootOf(project);
  const packages = [root, ...membersOf(root)];
  const declares = (folder: Folder): boolean =>
    Object.keys({ ...packageOf(folder)?.dependencies, ...packageOf(folder)?.devDependencies }).length > 0;
  if (!packages.some(declares)) return undefined;
  const manager = managerOf(root);
  const isLocked = manager === "npm" && root.has("package-lock.json", "npm-shrinkwrap.json");
  const isMissing = !hasPackages(root) && !hasPackages(project);
  return {
    folder: root,
    commands: [[manager, isLocked ? "ci" : "install"]],
    isMissing,
    programs: "checkout",
    explains(line) {
      const name = isMissing ? NOT_FOUND.exec(line)?.[1] : undefined;
      return name !== undefined && packages.some((one) => dependsOn(one, name) || dependsOn(one, `@types/${name}`));
    },
  };
}

/** The words that start a dependency's program. Never through npx, which would fetch one that is not installed. */
export function launcher(folder: Folder, name: string): string[] | undefined {
  const root = rootOf(folder);
  if (root.has(".pnp.cjs")) return ["yarn", name];
  const program = join("node_modules/.bin", name);
  const provides = (one: Folder): boolean => dependsOn(one, PACKAGES[name] ?? name);
  const installed = folder.lineage.find((above) => existsSync(join(above.path, program)));
  const home = installed ?? (provides(folder) ? folder : [root, ...membersOf(root)].some(provides) && root);
  return home ? [join(relative(folder.path, home.path), program)] : undefined;
}
