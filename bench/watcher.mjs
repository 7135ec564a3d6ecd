// watcher.mjs BUILDS MEGABYTES: prints that much in that many builds, with tsc's start and end lines, and exits.
import { once } from "node:events";

const [builds, megabytes] = process.argv.slice(2).map(Number);
const line = (_, index) => `${`compiling src/module-${index}.ts `.padEnd(99, ".")}\n`;
const block = Array.from({ length: 1000 }, line).join("");

for (let build = 0; build < builds; build++) {
  process.stdout.write("File change detected. Starting incremental compilation...\n");
  for (let size = 0; size < (megabytes * 1e6) / builds; size += block.length) {
    if (!process.stdout.write(block)) await once(process.stdout, "drain");
  }
  process.stdout.write("Found 0 errors. Watching for file changes.\n");
}
