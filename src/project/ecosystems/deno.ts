import * as v from "valibot";
import { sortWords, valuesOf } from "../commands/words.ts";
import { byName, type Ecosystem } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { Texts } from "../formats/manifest.ts";
import { foldersMatching } from "../workspaces.ts";

const FILES = ["deno.json", "deno.jsonc"];
const Task = v.object({
  command: v.optional(v.string(), ""),
  description: v.optional(v.string()),
  dependencies: Texts,
});
const Config = v.object({
  tasks: v.optional(v.record(v.string(), v.union([v.string(), Task])), {}),
  workspace: v.optional(v.union([v.array(v.string()), v.object({ members: Texts })]), []),
});

const configOf = perFolder((folder) => {
  const file = folder.find(...FILES);
  return file ? folder.manifest(file, "jsonc", Config) : undefined;
});

const members = perFolder((root): Folder[] => {
  const workspace = configOf(root)?.workspace ?? [];
  return foldersMatching(root, Array.isArray(workspace) ? workspace : (workspace.members ?? []));
});

export const deno: Ecosystem = {
  name: "deno",
  manifests: FILES,
  scripts: perFolder((folder) =>
    byName(
      Object.entries(configOf(folder)?.tasks ?? {}).map(([name, task]) => {
        const {
          command,
          description,
          dependencies = [],
        } = typeof task === "string" ? v.parse(Task, { command: task }) : task;
        const cmd = ["deno", "task", name];
        return {
          name,
          title: `deno ${name}`,
          desc: description ?? command,
          cmd,
          folder,
          shell: () => [command],
          needs: () => dependencies,
        };
      }),
    ),
  ),
  members,
  calls([program, verb, ...args], from) {
    if (program !== "deno" || verb !== "task") return undefined;
    const words = sortWords(args, /^(?:-[cf]|--(?:cwd|config|filter))$/);
    const [name = ""] = words.positional;
    const doubtful = valuesOf(words, /^(?:-f|--filter)$/).length > 0;
    const inAll = doubtful || valuesOf(words, /^(?:-r|--recursive)$/).length > 0;
    const folders = inAll ? members(from) : [from.at(valuesOf(words, /^--cwd$/)[0] ?? ".") ?? from];
    return folders.map((folder) => ({ folder, name, args: args.slice(args.indexOf(name) + 1), doubtful }));
  },
  usualNames: { types: ["typecheck", "check:types"], lint: ["lint"], test: ["test", "test:unit"], check: ["check"] },
  customs(folder) {
    const isMember = folder.ancestors.some((above) => members(above).includes(folder));
    // Beside a package.json, the file is usually there only to publish the package.
    if (!configOf(folder) || isMember || (folder.has("package.json") && !folder.has("deno.lock"))) return [];
    return [
      { kind: "types", label: "deno", cmd: ["deno", "check", "."] },
      { kind: "lint", label: "deno", cmd: ["deno", "lint"] },
      // Whatever a `test` task runs, it has the permissions that the tests need.
      ...(configOf(folder)?.tasks.test ? [] : [{ kind: "test" as const, label: "deno", cmd: ["deno", "test"] }]),
    ];
  },
};
