import { suggestChecks } from "../../src/checks/suggestions.ts";
import { project } from "../support/system.ts";

export type Files = Record<string, string>;

export const pkg = (scripts: Record<string, string>, more = {}): string =>
  JSON.stringify({ scripts, ...more }, null, 2);

export const suggested = (files: Files) => suggestChecks(project(files));

/** Each suggestion as `name: command`, with `(dir)` unless that is the top. */
export async function lines(files: Files): Promise<string[]> {
  const { suggestions } = await suggested(files);
  return suggestions.map(({ name, cmd, dir }) => `${name}: ${cmd.join(" ")}${dir === "." ? "" : ` (${dir})`}`);
}
