import { relative, resolve } from "node:path";
import ignore from "ignore";
import { type Folder, perFolder } from "./folder.ts";

const rulesOf = perFolder((folder) =>
  folder.has(".gitignore") ? ignore({ ignorecase: false }).add(folder.text(".gitignore") ?? "") : undefined,
);

/** Whether a `.gitignore` names a path, which need not exist. That of a folder ends with a slash. */
export function isIgnored(from: Folder, path: string): boolean {
  const full = resolve(from.path, path);
  for (const above of from.at(path)?.ancestors ?? []) {
    const ruling = rulesOf(above)?.test(relative(above.path, full) + (path.endsWith("/") ? "/" : ""));
    if (ruling?.ignored || ruling?.unignored) return ruling.ignored;
  }
  return false;
}
