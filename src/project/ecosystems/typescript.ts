import { join, relative } from "node:path";
import type { Custom, Ecosystem } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { dependsOn, membersOf } from "../formats/package.ts";
import { closureOf, hasSources, option, pathOf, referencesOf, type Tsconfig, tsconfigAt } from "../formats/tsconfig.ts";
import { isIgnored } from "../ignored.ts";
import { launcher } from "./node-install.ts";

const FOR_TESTS = /^tsconfig\.(?:tests?|spec|vitest|jest)\.json$/;

function compiler(folder: Folder): string[] {
  const name = dependsOn(folder, "vue-tsc") ? "vue-tsc" : "tsc";
  return launcher(folder, name) ?? [name];
}

const configOf = (folder: Folder): Tsconfig | undefined =>
  folder.has("tsconfig.json") ? tsconfigAt(folder, ".") : undefined;

/** At a workspace's root, the file often only holds the options that the members extend. */
function isBase({ folder: root, files, include }: Tsconfig): boolean {
  const isExtended = (member: Folder): boolean =>
    [configOf(member)?.extends ?? []]
      .flat()
      .some((path) => member.at(path.replace(/tsconfig(?:\.json)?$/, "")) === root);
  return membersOf(root).some(
    (member) => !(files || include) || (isExtended(member) && !dependsOn(root, "typescript")),
  );
}

/** Such a project reads the declarations that its references have written, and without them fails with TS6305. */
const needsBuild = (config: Tsconfig): boolean =>
  closureOf(config).some(
    (one) => hasSources(one) && referencesOf(one).some(({ compilerOptions }) => !compilerOptions?.noEmit),
  );

function stateIsIgnored(config: Tsconfig): boolean {
  const { folder, file } = config;
  const [outDir, rootDir] = [option(config, "outDir"), option(config, "rootDir") ?? "."];
  const place = outDir === undefined ? "." : join(outDir, relative(join(folder.path, rootDir), folder.path));
  return isIgnored(folder, option(config, "tsBuildInfoFile") ?? join(place, file.replace(/json$/, "tsbuildinfo")));
}

function outputIsIgnored(config: Tsconfig): boolean {
  const outDir = option(config, "outDir") ?? option(config, "declarationDir");
  const isEmitIgnored = config.compilerOptions?.noEmit || (outDir && isIgnored(config.folder, join(outDir, "a.d.ts")));
  return !hasSources(config) || (Boolean(isEmitIgnored) && stateIsIgnored(config));
}

function build(config: Tsconfig): Custom {
  const untidy = closureOf(config).find((one) => !outputIsIgnored(one));
  // Without --force it goes by the times of files, and passes over one that was moved into place.
  const cmd = [...compiler(config.folder), "--build", "--force"];
  const flaw = untidy && `writes files that git does not ignore, for ${join(untidy.folder.dir, untidy.file)}`;
  return { kind: "types", label: "tsc", cmd, flaw };
}

/** The folders and files that a tsconfig takes in, with `/` at their ends. */
const rootsOf = ({ folder, include, files }: Tsconfig): string[] =>
  (include || files ? [...(include ?? []), ...(files ?? [])] : ["."]).map((glob) =>
    join(folder.path, glob.replace(/[^/]*[*?].*/, ""), "/"),
  );

/** A build's tsconfig has the files of that for the tests, without the tests. */
function contains(outer: Tsconfig, inner: Tsconfig): boolean {
  const isWhole = !outer.exclude?.some((glob) => !/node_modules|dist|build/.test(glob));
  const isNarrow = outer.include?.some((glob) => /\*\.\w+\.\w+$|__tests__/.test(glob));
  const covers = (root: string): boolean => rootsOf(outer).some((own) => root.startsWith(own));
  return isWhole && !isNarrow && rootsOf(inner).every(covers);
}

/** The tsconfigs that together have a package's source and its tests. */
function partsOf(config: Tsconfig): Tsconfig[] {
  const { folder } = config;
  const listed = referencesOf(config).filter((one) => one.folder === folder || !one.folder.has("package.json"));
  // Beside those in this folder, the ones further down are for benchmarks and the like.
  const near = listed.filter((one) => one.folder === folder);
  // On one that only lists others, as Vite's does, `tsc --noEmit` looks at nothing and passes.
  if (!hasSources(config) || isBase(config)) return withoutContained(near.length > 0 ? near : listed);
  const forTests = folder.names.flatMap((name) => (FOR_TESTS.test(name) && tsconfigAt(folder, name)) || []);
  return withoutContained([config, ...forTests.filter((one) => !contains(config, one))]);
}

/** Only that for the tests makes another needless. Others differ in their options, as for Node and the browser. */
const withoutContained = (parts: Tsconfig[]): Tsconfig[] =>
  parts.filter(
    (part) => FOR_TESTS.test(part.file) || !parts.some((other) => FOR_TESTS.test(other.file) && contains(other, part)),
  );

/** What `tsc --build` takes in here, if nothing less will do. */
const builtFrom = perFolder((folder): Tsconfig[] => {
  const config = configOf(folder);
  const parts = config ? partsOf(config) : [];
  return config && (parts.length > 0 ? parts : [config]).some(needsBuild) ? closureOf(config) : [];
});

function customs(folder: Folder): Custom[] {
  const config = folder.has("deno.json", "deno.jsonc") ? undefined : configOf(folder);
  // Inside a package, a tsconfig.json only sets options for a part of it.
  if (!config || (!folder.has("package.json") && folder.ancestors.some((above) => above.has("tsconfig.json"))))
    return [];
  if (folder.ancestors.some((above) => builtFrom(above).some((one) => one.folder === folder))) return [];
  if (builtFrom(folder).length > 0) return [build(config)];
  const parts = partsOf(config);
  return parts.map((part) => {
    const path = relative(folder.path, pathOf(part));
    const { composite, incremental } = part.compilerOptions ?? {};
    // Such a project writes its state even with --noEmit.
    const state = (composite || incremental) && !stateIsIgnored(part) ? ["--tsBuildInfoFile", "/dev/null"] : [];
    const cmd = [...compiler(folder), "--noEmit", ...(part === config ? [] : ["-p", path]), ...state];
    return { kind: "types", label: path.replace(/tsconfig\.?|\.?json$/g, "") || "tsc", cmd, partial: parts.length > 1 };
  });
}

export const typescript: Ecosystem = { name: "typescript", customs };
