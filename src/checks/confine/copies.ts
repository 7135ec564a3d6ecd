// Copies of uncommitted files, so that no run can cost anybody their work. A content is copied once, and only the user
// ever puts one back.

import { constants, copyFileSync, linkSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { setImmediate as breathe } from "node:timers/promises";
import { digest } from "../../digest.ts";
import { readState, stat } from "../../edits/files.ts";
import { UserError } from "../../errors.ts";
import { MIB } from "../../output/capture.ts";
import { folderOf, writing } from "../state-folder.ts";

const MAX_BYTES = 1024 * MIB;
const MAX_SHIELDED = 200;
const HOUR_MS = 3_600_000;
// Longer than any run that may still need it.
const SPARE_MS = 2 * HOUR_MS;
const HANDED_OVER_MS = 30 * 24 * HOUR_MS;
const SPARE = ".spare";

export interface Uncommitted {
  /** From the top of the checkout. */
  path: string;
  /** As the look before the run saw it. */
  content: string;
}

const storeOf = (checkout: string): string => join(folderOf(checkout), `copies-${digest(checkout)}`);

function removeOlder(folder: string, names: string[], ms: number): void {
  for (const path of names.map((name) => join(folder, name)))
    if (Date.now() - (stat(path)?.ctimeMs ?? 0) > ms) rmSync(path, { recursive: true, force: true });
}

/** The name of the copy, which is that of its content. The file may have been saved again since the look. */
function copy(source: string, store: string, content: string, maxBytes: number): string | undefined {
  const stats = stat(source, lstatSync);
  if (!stats?.isFile() || stats.size > maxBytes) return undefined;
  const partial = join(store, `${process.pid}${SPARE}`);
  writing(store, () => copyFileSync(source, partial, constants.COPYFILE_FICLONE));
  const name = readState(source, undefined, /\w{64}$/.test(content) ? "sha256" : "sha1").content;
  renameSync(partial, join(store, name));
  return name;
}

function ensureFew(checkout: string, files: Uncommitted[]): void {
  const bytes = files.reduce((sum, { path }) => sum + (stat(join(checkout, path), lstatSync)?.size ?? 0), 0);
  if (bytes <= MAX_BYTES) return;
  throw new UserError(
    `The uncommitted files are over ${MAX_BYTES / MIB} MiB, too much to keep copies of. Commit the large ones, or have git ignore them.`,
  );
}

/** A rename sets the change time, from which a spare copy's life is counted. */
function retire(store: string, names: string[]): void {
  for (const name of names.filter((one) => !one.endsWith(SPARE) && stat(join(store, one))))
    renameSync(join(store, name), join(store, name + SPARE));
  removeOlder(
    store,
    names.filter((name) => name.endsWith(SPARE)),
    SPARE_MS,
  );
}

export class Copies {
  readonly #checkout: string;
  readonly #names = new Map<string, string>();

  private constructor(checkout: string) {
    this.#checkout = checkout;
  }

  /** It throws unless all that are `needed` have one. The `shielded` get one where that is cheap, in case the shield fails. */
  static async of(checkout: string, needed: Uncommitted[], shielded: Uncommitted[]): Promise<Copies> {
    const copies = new Copies(checkout);
    const store = storeOf(checkout);
    const stored = new Set(stat(store) ? readdirSync(store) : []);
    const keep = async (files: Uncommitted[], maxBytes: number): Promise<void> => {
      for (const [index, { path, content }] of files.entries()) {
        const name = stored.has(content) ? content : copy(join(checkout, path), store, content, maxBytes);
        if (name) copies.#names.set(path, name);
        if (index % 200 === 199) await breathe();
      }
    };
    if (needed.some(({ content }) => !stored.has(content))) ensureFew(checkout, needed);
    await keep(needed, MAX_BYTES);
    await keep(shielded.slice(0, MAX_SHIELDED), MIB).catch(() => {});
    for (const name of copies.#names.values()) stored.delete(name);
    retire(store, [...stored]);
    return copies;
  }

  /** A folder with those of these files that have a copy, laid out as in the checkout. */
  handOver(paths: string[]): string | undefined {
    const [store, kept] = [storeOf(this.#checkout), join(folderOf(this.#checkout), "kept")];
    const folder = join(kept, new Date().toISOString().replaceAll(":", "-"));
    const found = paths.flatMap((path) => {
      const name = this.#names.get(path);
      const source = name && [name, name + SPARE].map((one) => join(store, one)).find((one) => stat(one));
      return source ? [{ source, target: join(folder, path) }] : [];
    });
    if (found.length === 0) return undefined;
    for (const { source, target } of found) {
      mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
      linkSync(source, target);
    }
    removeOlder(kept, readdirSync(kept), HANDED_OVER_MS);
    return folder;
  }
}
