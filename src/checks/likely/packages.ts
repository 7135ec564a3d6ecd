// The packages of a JavaScript workspace, and which of them depend on which.

import * as v from "valibot";
import { type Folder, perFolder } from "../../project/folder.ts";
import { Table } from "../../project/formats/manifest.ts";
import { membersByName, rootOf } from "../../project/formats/package.ts";

const Needs = v.object({
  dependencies: Table,
  devDependencies: Table,
  peerDependencies: Table,
  optionalDependencies: Table,
});

export const isWithin = (dir: string, path: string): boolean =>
  dir === "." || path === dir || path.startsWith(`${dir}/`);

const directDependencies = perFolder((folder): Folder[] => {
  const tables = Object.values(folder.manifest("package.json", "json", Needs) ?? {});
  const members = membersByName(rootOf(folder));
  return tables.flatMap((table) => Object.keys(table ?? {})).flatMap((name) => members.get(name) ?? []);
});

/** The package itself and the members that it depends on, each with the number of hops to it. */
export const dependenciesOf = perFolder((folder): Map<Folder, number> => {
  const hops = new Map([[folder, 0]]);
  for (const [one, count] of hops) {
    for (const next of directDependencies(one)) if (!hops.has(next)) hops.set(next, count + 1);
  }
  return hops;
});

/** The number of hops from a package to the nearest that holds one of these files, or infinity. */
export function hopsToFiles(folder: Folder, files: string[]): number {
  const holders = [...dependenciesOf(folder)].filter(([{ dir }]) => files.some((file) => isWithin(dir, file)));
  return Math.min(...holders.map(([, hops]) => hops));
}
