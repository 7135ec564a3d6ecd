// Takes apart the output of a command that ran others, such as turbo, pnpm, npm with workspaces, or make.

import { type Channel, Channels } from "./channels.ts";

/** The lines of one of those commands, without the runner's prefix. */
export interface PackageOutput extends Pick<Channel, "source" | "places"> {
  lines: string[];
}

const MAX_PACKAGES = 200;
const MAY_HAVE_PACKAGES = /^(?:\[\d|[>$] |Attaching to |g?make)|\$ |: (?:cache |> )/;
const ENTERS = /^g?make(?:\[\d+\])?: Entering directory [`'](?<entered>.+)'$|^> nx run (?<project>[^\s:]+):/;
const LEAVES = /^g?make(?:\[\d+\])?: Leaving directory /;

/** The runner's word that this package's command has failed. */
export const saysItFailed = (line: string): boolean =>
  /^Failed$|\bELIFECYCLE\b|^npm error Lifecycle script| exited with code [1-9]|^ERROR: command finished with error/.test(
    line,
  );

export function byPackage(lines: string[]): PackageOutput[] {
  if (!lines.some((line) => MAY_HAVE_PACKAGES.test(line))) return [{ lines, places: [] }];
  const channels = new Channels("", () => false);
  const all: PackageOutput[] = [];
  const current = new Map<Channel, { output: PackageOutput; announced: string[]; entered: string[] }>();
  for (const line of lines) {
    const { channel, text } = channels.split(line);
    const earlier = current.get(channel);
    const { entered: directory, project } = ENTERS.exec(text)?.groups ?? {};
    const outer = earlier?.entered ?? [];
    const entered = directory
      ? [directory, ...outer]
      : project
        ? [project]
        : LEAVES.test(text)
          ? outer.slice(1)
          : outer;
    // Without prefixes, a banner or a change of directory says that another package's output begins.
    const hasMoved = earlier?.announced !== channel.places || entered !== outer;
    if (!earlier || (hasMoved && all.length < MAX_PACKAGES)) {
      const output = { source: channel.source, places: [...entered.slice(0, 1), ...channel.places], lines: [text] };
      current.set(channel, { output, announced: channel.places, entered });
      all.push(output);
    } else earlier.output.lines.push(text);
  }
  return all;
}
