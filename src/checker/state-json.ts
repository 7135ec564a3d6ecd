// A checker's state as JSON. It is written after every event, and may hold many thousands of errors.

import type { Entry, Errors } from "../blame/model.ts";

/** Neighbouring entries that differ only in their file. Their keys and their files are each joined into one text. */
type Group = Omit<Entry, "file"> & { keys: string; files: string };

// No path has it.
const BETWEEN = "\0";

const isAlike = (a: Entry, b: Entry): boolean =>
  a.arrival === b.arrival &&
  a.hiddenAt === b.hiddenAt &&
  a.earlier === b.earlier &&
  a.told?.join() === b.told?.join() &&
  a.held?.join() === b.held?.join();

function grouped(entries: Errors["entries"]): Group[] {
  const groups: { first: Entry; keys: string[]; files: string[] }[] = [];
  for (const [key, entry] of entries) {
    const last = groups.at(-1);
    if (last && isAlike(last.first, entry)) {
      last.keys.push(key);
      last.files.push(entry.file);
    } else groups.push({ first: entry, keys: [key], files: [entry.file] });
  }
  return groups.map(({ first: { file: _, ...shared }, keys, files }) => ({
    ...shared,
    keys: keys.join(BETWEEN),
    files: files.join(BETWEEN),
  }));
}

function ungrouped(groups: Group[]): Errors["entries"] {
  const entries: Errors["entries"] = new Map();
  for (const { keys, files: joined, ...shared } of groups) {
    const files = joined.split(BETWEEN);
    for (const [index, key] of keys.split(BETWEEN).entries()) entries.set(key, { ...shared, file: files[index] ?? "" });
  }
  return entries;
}

export function toJson(stored: unknown): string {
  return JSON.stringify(stored, (name, value: unknown) => {
    if (!(value instanceof Map)) return value;
    return name === "entries" ? { $groups: grouped(value) } : { $map: [...value] };
  });
}

export function fromJson<CheckerState>(json: string): CheckerState {
  return JSON.parse(json, (_, value: { $map?: [unknown, unknown][]; $groups?: Group[] } | null) => {
    if (value?.$groups) return ungrouped(value.$groups);
    return value?.$map ? new Map(value.$map) : value;
  });
}
