import { existsSync } from "node:fs";
import { join, normalize, relative } from "node:path";
import * as v from "valibot";
import type { Custom, Ecosystem } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { Texts } from "../formats/manifest.ts";
import { dependsOn, membersOf, rootOf } from "../formats/package.ts";

const Config = v.object({
  extends: v.optional(v.union([v.string(), v.array(v.string())])),
  files: Texts,
  include: Texts,
  references: v.optional(v.array(v.object({ path: v.string() }))),
});

/** Never through npx, which would fetch a program that is not installed. */
function compiler(folder: Folder): string[] {
  const root = rootOf(folder);
  const name = dependsOn(folder, "vue-tsc") ? "vue-tsc" : "tsc";
  if (root.has(".pnp.cjs")) return ["yarn", name];
  const program = join("node_modules/.bin", name);
  const installed = folder.lineage.find((above) => existsSync(join(above.path, program)));
  const isHoisted = [root, ...membersOf(root)].some((one) => dependsOn(one, "typescript"));
  const home = installed ?? (dependsOn(folder, "typescript") ? folder : isHoisted && root);
  return [home ? join(relative(folder.path, home.path), program) : name];
}

const configOf = perFolder((folder) =>
  folder.has("tsconfig.json") ? folder.manifest("tsconfig.json", "jsonc", Config) : undefined,
);

/** At a workspace's root, the file often only holds the options that the members extend. */
function isBase(root: Folder): boolean {
  const { files, include } = configOf(root) ?? {};
  const isExtended = (member: Folder): boolean =>
    [configOf(member)?.extends ?? []]
      .flat()
      .some((path) => member.at(path.replace(/tsconfig(?:\.json)?$/, "")) === root);
  return membersOf(root).some(
    (member) => !(files || include) || (isExtended(member) && !dependsOn(root, "typescript")),
  );
}

function customs(folder: Folder): Custom[] {
  if (!folder.has("tsconfig.json") || folder.has("deno.json", "deno.jsonc")) return [];
  // Inside a package, a tsconfig.json only sets options for a part of it.
  if (!folder.has("package.json") && folder.ancestors.some((above) => above.has("tsconfig.json"))) return [];
  const config = configOf(folder);
  if (!config) return [];
  const { files, include, references = [] } = config;
  const hasSources = !(files || include) || Boolean(files?.length || include?.length);
  const cmd = [...compiler(folder), "--noEmit"];
  if (hasSources && !isBase(folder)) return [{ kind: "types", label: "tsc", cmd }];
  // On one that only lists others, as Vite's does, `tsc --noEmit` looks at nothing and passes.
  const parts = references.map(({ path }) => normalize(path)).filter((path) => !folder.at(path)?.has("package.json"));
  // Beside those in this folder, the ones further down are for benchmarks and the like.
  const near = parts.filter((path) => /^[^/]+\.json$/.test(path));
  return (near.length > 0 ? near : parts).map((path) => ({
    kind: "types",
    label: path.replace(/tsconfig\.?|\.?json$/g, ""),
    cmd: [...cmd, "-p", path],
    partial: true,
  }));
}

export const typescript: Ecosystem = { name: "typescript", customs };
