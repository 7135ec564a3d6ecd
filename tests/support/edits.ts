import { write } from "./system.ts";

/** Writes files and returns their names. It keeps clear of the file system's clock, which ticks every few milliseconds. */
export async function edit(s, files) {
  await Bun.sleep(30);
  write(s.dir, files);
  await Bun.sleep(30);
  return Object.keys(files);
}

export const verdict = (s, changed, more = {}) =>
  s.json("overseer_await_build", { changed, format: "summary", ...more });
