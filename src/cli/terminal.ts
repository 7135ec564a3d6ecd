import process from "node:process";
import { stripVTControlCharacters } from "node:util";

export const EXIT = { ok: 0, failed: 1, untold: 3, timeout: 124, error: 125 } as const;

const COLOURS = { red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Colour = keyof typeof COLOURS;

function hasColour(stream: { isTTY?: boolean }): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

export function paint(colour: Colour, text: string): string {
  return hasColour(process.stdout) ? `\x1b[${COLOURS[colour]}m${text}\x1b[39m` : text;
}

/** Someone else's text, made safe for one line of a terminal. */
export function oneLine(text: string): string {
  return stripVTControlCharacters(text).replace(/\p{Cc}+/gu, " ");
}

function write(stream: NodeJS.WriteStream, lines: string[]): Promise<void> {
  // A reader that has gone, as `head` does, wants nothing more.
  const finish = (): never => process.exit(EXIT.ok);
  if (stream.listenerCount("error") === 0) stream.on("error", finish);
  return new Promise((resolve) => {
    if (lines.length === 0) resolve();
    else stream.write(`${lines.join("\n")}\n`, (error) => (error ? finish() : resolve()));
  });
}

/** Resolves once stdout has taken the lines, so a slow reader slows the caller. */
export function print(lines: string[]): Promise<void> {
  return write(process.stdout, lines);
}

export function tell(...lines: string[]): Promise<void> {
  return write(process.stderr, lines);
}

export function complain(message: string): Promise<void> {
  return tell(`overseer-mcp: ${message}`);
}
