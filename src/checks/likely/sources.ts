import { closeSync, constants, openSync, readSync } from "node:fs";

const MAX_BYTES = 256 * 1024;
const buffer = Buffer.allocUnsafe(MAX_BYTES);

/** The first 256 KiB of a file, a character for each byte, which is enough to find names in. Empty if it cannot be read. */
export function sourceOf(home: string, file: string): string {
  let descriptor: number | undefined;
  try {
    // A FIFO would make a plain open wait for ever, and a link may lead anywhere.
    descriptor = openSync(`${home}/${file}`, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    return buffer.toString("latin1", 0, readSync(descriptor, buffer));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export const CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|astro|pyi?|go|rs|java|kt|scala)$/;
export const PROSE =
  /\.(?:md|mdx|markdown|rst|adoc)$|(?:^|\/)(?:LICEN[CS]E|AUTHORS|NOTICE|CHANGES|CHANGELOG)(?:\.txt)?$/i;

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
