// What the probes of Vite and Next.js have in common.

import { relative } from "node:path";
import { realPath } from "../../checkout.ts";
import type { Diagnostic } from "../../diagnostics/diagnostics.ts";
import { Places } from "../../diagnostics/places.ts";
import { LocalUrl } from "../../tasks/http.ts";
import type { Reader } from "../parse/reader.ts";
import type { Tracker } from "../tracker.ts";

/** What the requests for one edit showed. */
export interface ProbeResult {
  ok: boolean | null;
  /** A line for each. No response body is ever among them. */
  lines: string[];
  notes: string[];
  /** Errors that the server does not print. */
  diagnostics?: Diagnostic[];
  /** These are all of its errors of compilation, so those in its log add nothing. */
  isComplete?: boolean;
}

/** A server that compiles on request, and whose port the task holds. */
export interface DevServer {
  tracker: Tracker;
  reader: Reader;
  /** Ends in a slash. */
  address: string;
  /** The directory that it serves. */
  home: string;
}

/** How one kind of server is asked about the edited files, which are given by their full paths. */
export interface Prober {
  concerns(server: DevServer, edited: string[]): boolean;
  ask(server: DevServer, edited: string[], signal: AbortSignal): Promise<ProbeResult[]>;
}

export const MODULE = /\.(?:[cm]?[jt]sx?|vue|svelte|mdx|css|s[ac]ss|less|styl|json)$/;
const ASSET = /\.(?:svg|a?png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp[34]|webm|wav|ogg|wasm|pdf|txt)$/;
export const NOT_FOR_THE_BROWSER =
  /\.(?:config|test|spec|d)\.\w+$|(?:^|\/)(?:package(?:-lock)?|[jt]sconfig[\w.]*)\.json$/;

/** A module or an asset that a page may import. */
export const isCompiled = (file: string): boolean =>
  (MODULE.test(file) || ASSET.test(file)) && !NOT_FOR_THE_BROWSER.test(file);

export const isConfig = ({ home, reader }: DevServer, file: string): boolean =>
  reader.rules.config?.test(relative(home, file)) === true;

export const untold = (note: string): ProbeResult => ({ ok: null, lines: [], notes: [note] });

export const urlOf = ({ address }: DevServer, path: string, query = ""): LocalUrl =>
  new LocalUrl(`${address}${path.split("/").map(encodeURIComponent).join("/").replaceAll("%40", "@")}${query}`, "url");

export function devServerOf(tracker: Tracker, reader: Reader): DevServer | undefined {
  const address = reader.address?.replace(/\/?$/, "/");
  try {
    const { port } = new LocalUrl(address ?? "", "url");
    const holder = tracker.tree?.members.find(({ ports }) => ports.includes(port));
    const home = holder?.cwd ?? new Places(tracker.cwd, { places: reader.channel.places }).home ?? tracker.cwd;
    return address && holder ? { tracker, reader, address, home: realPath(home) } : undefined;
  } catch {
    // It has printed no address, or none on loopback.
    return undefined;
  }
}
