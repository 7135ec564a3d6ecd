import { closeSync, existsSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { defer, until } from "./system.ts";

export const MARKERS = ["--start-marker", "START", "--end-marker", "END"];

/** A watch server on a real process that prints what the test tells it to. */
export async function puppet(open, flags = MARKERS, files = {}) {
  const s = await open(files, ["watch", ...flags, "--", "sh", "-c", "mkfifo script; exec cat script"]);
  await until(() => existsSync(join(s.dir, "script")));
  const script = openSync(join(s.dir, "script"), "r+");
  defer(() => closeSync(script));
  let total = 0;
  /** Resolves once the server has read it. */
  const say = async (text) => {
    total += writeSync(script, text);
    await until(async () => (await s.json("get_live_output", { tailChars: 1 })).totalBytes === total);
  };
  return { ...s, say, error: async (name, input) => JSON.parse(await s.fail(name, input)) };
}
