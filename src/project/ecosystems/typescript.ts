import { existsSync } from "node:fs";
import { join, normalize, relative } from "node:path";
import * as v from "valibot";
import type { Custom, Ecosystem } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";
import { Texts } from "../formats/manifest.ts";
import { dependsOn, membersOf, rootOf } from "../formats/package.ts";

const Config = v.object({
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
  const home = installed ?? [folder, root].find((one) => dependsOn(one, "typescript"));
  return [home ? join(relative(folder.path, home.path), program) : name];
}

function customs(folder: Folder): Custom[] {
  if (!folder.has("tsconfig.json") || folder.has("deno.json", "deno.jsonc")) return [];
  // Inside a package, a tsconfig.json only sets options for a part of it.
  if (!folder.has("package.json") && folder.ancestors.some((above) => above.has("tsconfig.json"))) return [];
  const config = folder.manifest("tsconfig.json", "jsonc", Config);
  if (!config) return [];
  const { files, include, references = [] } = config;
  const sources = files || include ? [...(files ?? []), ...(include ?? [])] : undefined;
  const cmd = [...compiler(folder), "--noEmit"];
  // At a workspace's root, one that lists no sources holds the options that its members extend.
  if (sources ? sources.length > 0 : membersOf(folder).length === 0) return [{ kind: "types", label: "tsc", cmd }];
  // On one that only lists others, as Vite's does, `tsc --noEmit` looks at nothing and passes.
  const parts = references.map(({ path }) => normalize(path)).filter((path) => !folder.at(path)?.has("package.json"));
  return parts.map((path) => ({
    kind: "types",
    label: path.replace(/tsconfig\.?|\.?json$/g, ""),
    cmd: [...cmd, "-p", path],
    partial: true,
  }));
}

export const typescript: Ecosystem = { name: "typescript", customs };
