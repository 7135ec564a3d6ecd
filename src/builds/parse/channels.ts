// Tells apart the watchers behind a runner's prefixes: turbo, pnpm, nx, concurrently, docker compose and their like.

/** The lines behind one prefix. */
export interface Channel {
  /** As it stands before each line; empty for the lines that have none. */
  prefix: string;
  /** As a diagnostic names it, such as `admin:typecheck`. */
  source?: string;
  /** What the runner has said about where it runs: a package's name, or a directory. */
  places: string[];
}

const MAX_CHANNELS = 32;
const MAX_DEPTH = 2;
const NAME = String.raw`@?[a-z\d./][\w./-]{0,80}`;
const SCRIPT = String.raw`[a-z][\w:.-]{0,60}`;

/** `sure` is a shape that nothing but a runner prints. Any other has to be announced, or show a watcher behind it. */
const SHAPES: { pattern: RegExp; sure?: true }[] = [
  { pattern: /^\[(?<source>\d{1,2})\](?: |$)/, sure: true },
  { pattern: /^(?:\d\d:\d\d:\d\d )?(?<source>[a-z][\w.-]{0,60}[-_.]\d{1,2}) +\|(?: |$)/, sure: true },
  { pattern: /^\[(?<source>[A-Za-z@][\w@:./ -]{0,40})\](?: |$)/ },
  { pattern: /^(?<source>[a-z][\w.-]{0,60}) +\|(?: |$)/ },
  { pattern: new RegExp(`^(?<source>(?<place>${NAME})[: ]${SCRIPT}):(?: |$)`) },
  { pattern: new RegExp(`^(?<source>(?<place>${NAME})):(?: |$)`) },
];
// Loggers and single tools put these in front of their own lines.
const NOT_A_RUNNER =
  /^(?:info|warn|warning|error|debug|trace|fatal|log|nodemon|watch|vite|typescript|nest|ptw|tsx|task|browser)$/i;

const PNPM_STARTS = new RegExp(String.raw`^(${NAME} ${SCRIPT}) ?\$ `);
const NX_STARTS = new RegExp(`^> nx run (${NAME}):`);
const RUNS_SEVERAL = /^[>$] .{0,200}\b(?:concurrently|npm-run-all|run-p)\b|^Attaching to /;
const FIRST_LINE = /^(?:cache (?:miss|hit|bypass), |> \S+@\S* \S)/;
const BANNER = /^> (?<name>\S+)@\S* \S+(?: (?<directory>\/.*))?$/;

/** False only for text in which no line can begin a channel, unless it shows a known watcher. */
export const MAY_BEGIN_CHANNEL = /^\[|^[>$] |^Attaching to |\$ |\||: (?:cache |> )/m;

export class Channels {
  readonly root: Channel = { prefix: "", places: [] };
  readonly #known = new Map<string, Channel>();
  readonly #announced = new Set<string>();
  readonly #showsWatcher: (text: string) => boolean;
  #bracketsAnnounced: boolean;

  constructor(command: string, showsWatcher: (text: string) => boolean) {
    this.#showsWatcher = showsWatcher;
    this.#bracketsAnnounced = RUNS_SEVERAL.test(`> ${command}`);
  }

  get any(): boolean {
    return this.#known.size > 0;
  }

  /** A line's channel, and the line without the prefix. */
  split(line: string): { channel: Channel; text: string } {
    let channel = this.root;
    let text = line;
    for (let depth = 0; depth < MAX_DEPTH; depth++) {
      const inner = this.#inner(channel, text);
      if (!inner) break;
      ({ channel, text } = inner);
    }
    this.#learn(channel, text);
    return { channel, text };
  }

  #inner(outer: Channel, line: string): { channel: Channel; text: string } | undefined {
    for (const { pattern, sure } of SHAPES) {
      const match = pattern.exec(line);
      const { source: name, place } = match?.groups ?? {};
      if (!match || name === undefined) continue;
      const source = outer.source ? `${outer.source} ${name}` : name;
      const text = line.slice(match[0].length);
      const known = this.#known.get(source);
      if (known) return { channel: known, text };
      const listed = place === undefined && this.#bracketsAnnounced;
      // What follows a redraw is another line.
      const first = /^\r*([^\r]*)/.exec(text)?.[1] ?? "";
      const shown = FIRST_LINE.test(first) || this.#showsWatcher(first);
      const isRunner = this.#announced.has(name) || (!NOT_A_RUNNER.test(name) && (sure || listed || shown));
      if (!isRunner || this.#known.size >= MAX_CHANNELS) continue;
      const channel = {
        prefix: outer.prefix + match[0].replace(/ ?$/, " "),
        source,
        places: [place ?? name, ...outer.places],
      };
      this.#known.set(source, channel);
      return { channel, text };
    }
    return undefined;
  }

  #learn(channel: Channel, text: string): void {
    const announced = (PNPM_STARTS.exec(text) ?? NX_STARTS.exec(text))?.[1];
    if (announced && this.#announced.size < MAX_CHANNELS) this.#announced.add(announced);
    this.#bracketsAnnounced ||= RUNS_SEVERAL.test(text);
    const { name, directory } = BANNER.exec(text.trimEnd())?.groups ?? {};
    if (name) channel.places = [directory ?? name, ...channel.places].slice(0, 4);
  }
}

/** A clean line of a channel without its prefix. A screen clear in the line may have taken that already. */
export function withoutPrefix({ prefix }: Channel, line: string): string {
  if (prefix === "") return line;
  const shape = SHAPES.map(({ pattern }) => pattern.exec(line)?.[0]).find((found) => found?.length === prefix.length);
  return line.startsWith(prefix) || shape ? line.slice(prefix.length) : line === prefix.trimEnd() ? "" : line;
}
