// Which files under a crate's `src` are no part of it, as no `mod` names them. In doubt they are a part.

import { basename } from "node:path";
import { type Folder, perFolder } from "../folder.ts";

/** The files that declare the modules in their own folder. */
const HEADS = ["mod.rs", "lib.rs", "main.rs"];
const BY_MACRO = /\bmod\s+\$|\bautomod\b/;

/** The modules that are declared for a folder. Undefined where that is done in another way than by `mod NAME`. */
const modulesIn = perFolder((folder): string[] | undefined => {
  const beside = folder.ancestors[0]?.text(`${basename(folder.path)}.rs`);
  const heads = [beside, ...HEADS.map((name) => folder.text(name))].filter((text) => text !== undefined);
  const code = heads.join("\n").replace(/^[ \t]*\/\/.*/gm, "");
  if (heads.length === 0 || BY_MACRO.test(code)) return undefined;
  return [...code.matchAll(/\bmod\s+(?:r#)?(\w+)/g)].map(([, name = ""]) => name);
});

/** Whether Cargo.toml, a `#[path]` or an `include!` names it, in a folder around it. */
function isNamedByPath(folder: Folder, crate: Folder, path: string): boolean {
  const around = folder.lineage.slice(0, folder.lineage.indexOf(crate) + 1);
  return around.some((one) =>
    one.names.some((name) => /\.rs$|^Cargo\.toml$/.test(name) && one.text(name)?.includes(`${path}"`)),
  );
}

function isDeclared(folder: Folder, crate: Folder, module: string, path: string): boolean {
  const modules = modulesIn(folder);
  if (!modules) return true;
  return modules.includes(module) ? isFolderDeclared(folder, crate) : isNamedByPath(folder, crate, path);
}

/** Cargo finds `src/bin` and the folders in it by itself. */
function isFolderDeclared(folder: Folder, crate: Folder): boolean {
  const [parent] = folder.ancestors;
  const name = basename(folder.path);
  if (!parent || folder === crate.at("src") || folder.has("lib.rs", "main.rs")) return true;
  return isDeclared(parent, crate, name, folder.has("mod.rs") ? `${name}/mod.rs` : `${name}.rs`);
}

/** Cargo passes over such a file in silence, with its errors and its tests. */
export function isStrayRustFile(folder: Folder, name: string): boolean {
  const crate = folder.lineage.find((above) => above.has("Cargo.toml"));
  const source = crate?.at("src");
  if (!crate || !source || !folder.lineage.includes(source) || !folder.has(name)) return false;
  if (folder === source.at("bin")) return false;
  return HEADS.includes(name)
    ? !isFolderDeclared(folder, crate)
    : !isDeclared(folder, crate, basename(name, ".rs"), name);
}
