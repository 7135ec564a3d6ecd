// The hook's notes of the agents' events. They are a file, so that an event counts though no checker was there for it.

import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "../blame/authors.ts";
import { privateDirectory } from "../hosts/shared/address.ts";
import { MIB } from "../output/capture.ts";

// A full file is kept until the next one is full too.
const MAX_BYTES = MIB;

/** It has times, paths and digests, and nothing of a command or a prompt. */
export interface Note extends AgentEvent {
  cwd: string;
  /** The files that a tool named, each with its change time. */
  files: [path: string, time: number][];
}

/** How far the notes have been read. */
export interface Cursor {
  /** Tells the file from the one that follows it. */
  file: string;
  offset: number;
}

/** Where the notes and the ledgers are. It is private, and does not outlive a reboot. */
export function notesDirectory(): string {
  const path = join(privateDirectory(), "notes");
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

// The name changes with the format.
const notesPath = (): string => join(notesDirectory(), "events-1");

export function writeNote(note: Note): void {
  const path = notesPath();
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) renameSync(path, `${path}.full`);
  // The first newline ends a note that a full disk has cut short.
  appendFileSync(path, `\n${JSON.stringify(note)}\n`, { mode: 0o600 });
}

/** The whole lines of a file past the cursor, or all of them if the cursor is in another. */
function readLines(path: string, cursor: Cursor | undefined): { lines: string[]; cursor: Cursor } | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(path, "r");
  } catch {
    return undefined;
  }
  const { ino, birthtimeMs, size } = fstatSync(descriptor);
  const file = `${ino} ${birthtimeMs}`;
  const from = cursor?.file === file && cursor.offset <= size ? cursor.offset : 0;
  const bytes = Buffer.alloc(size - from);
  readSync(descriptor, bytes, 0, bytes.length, from);
  closeSync(descriptor);
  const end = bytes.lastIndexOf("\n") + 1;
  return { lines: bytes.toString("utf8", 0, end).split("\n"), cursor: { file, offset: from + end } };
}

function parse(line: string): Note[] {
  try {
    return line === "" ? [] : [JSON.parse(line)];
  } catch {
    return [];
  }
}

export function readNotes(cursor: Cursor | undefined): { notes: Note[]; cursor: Cursor | undefined } {
  const path = notesPath();
  const current = readLines(path, cursor);
  const full = current && current.cursor.file === cursor?.file ? undefined : readLines(`${path}.full`, cursor);
  const lines = [...(full?.lines ?? []), ...(current?.lines ?? [])];
  return { notes: lines.flatMap(parse), cursor: (current ?? full)?.cursor };
}

/** Where an agent is or has been, and the files that it has named. */
export interface Places {
  directories: string[];
  files: string[];
}

/** Those of a whole session, the latest first. */
export function placesOf(session: string): Places {
  const path = notesPath();
  const lines = [`${path}.full`, path].flatMap((file) => readLines(file, undefined)?.lines ?? []);
  const notes = lines
    .filter((line) => line.includes(`"session":"${session}"`))
    .flatMap(parse)
    .reverse();
  return {
    directories: [...new Set(notes.map(({ cwd }) => cwd))],
    files: [...new Set(notes.flatMap(({ files }) => files.map(([file]) => file)))],
  };
}
