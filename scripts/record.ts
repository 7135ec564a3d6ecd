// bun scripts/record.ts FILE COMMAND…
// Records a command as asciicast v2, on a PTY if FILE ends in .pty.cast and else on one pipe. For a watcher, press Enter
// just before each edit, and Ctrl-D at the end. The current directory is written as /srv/app.

import process from "node:process";

const [file, ...cmd] = process.argv.slice(2);
if (!file || cmd.length === 0) throw new Error("Usage: bun scripts/record.ts NAME.{pipe,pty}.cast COMMAND…");

const size = { width: 120, height: 40 };
const events: unknown[] = [{ version: 2, ...size, title: cmd.join(" ") }];
const decoder = new TextDecoder();
const note = (kind: string, text: string): unknown => events.push([Math.round(performance.now()) / 1000, kind, text]);
const record = (bytes: Uint8Array): void => {
  process.stdout.write(bytes);
  note("o", decoder.decode(bytes, { stream: true }).replaceAll(process.cwd(), "/srv/app"));
};

const env = { ...process.env, TERM: "xterm-256color" };
const child = file.endsWith(".pty.cast")
  ? Bun.spawn(cmd, { env, terminal: { cols: size.width, rows: size.height, data: (_, bytes) => record(bytes) } })
  : Bun.spawn(["sh", "-c", 'exec "$@" 2>&1', "sh", ...cmd], { env, stdin: "pipe" });
// A terminal may still hold output when its command has ended.
const drained =
  child.stdout instanceof ReadableStream
    ? child.stdout.pipeTo(new WritableStream({ write: record }))
    : child.exited.then(() => Bun.sleep(100));

let edits = 0;
process.stdin.on("data", () => note("m", `edit ${++edits}`));
await Promise.race([drained.then(() => child.exited), new Promise((resolve) => process.stdin.on("end", resolve))]);
await Bun.write(file, events.map((event) => `${JSON.stringify(event)}\n`).join(""));
child.kill();
process.exit(child.exitCode ?? 0);
