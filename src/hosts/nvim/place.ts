import { statSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import process from "node:process";
import * as v from "valibot";
import { checkoutOf } from "../../checkout.ts";

/** Where the editor is. */
export type Place = v.InferOutput<typeof Place>;
export const Place = v.object({
  cwd: v.string(),
  hostname: v.string(),
  /** That of `cwd`, in decimal. */
  inode: v.optional(v.string()),
});

/** A socket can be forwarded from another machine or a container, whose paths and programs are not ours. */
export function isThisMachine(editor: Place): boolean {
  if (editor.hostname !== hostname()) return false;
  const here = statSync(editor.cwd || "/", { throwIfNoEntry: false })?.ino;
  return editor.inode === undefined || here === Number(editor.inode);
}

/** A task's directory as the editor takes it, where a relative or absent one counts from the editor's own. */
export function directoryFor(editor: Place, cwd: string | undefined): string | undefined {
  if (cwd?.startsWith("~") || cwd?.startsWith("/") || !isThisMachine(editor)) return cwd;
  const [theirs, ours] = [checkoutOf(editor.cwd), checkoutOf(process.cwd())];
  return theirs && ours && theirs !== ours ? resolve(cwd ?? ".") : cwd;
}
