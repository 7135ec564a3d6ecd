// Watches src/, and reports each word that begins with "wrong" as tsc would.
import { readdirSync, readFileSync, watch } from "node:fs";

function build() {
  console.log("File change detected. Starting incremental compilation...");
  const errors = readdirSync("src").flatMap((name) =>
    (readFileSync(`src/${name}`, "utf8").match(/wrong\w+/g) ?? []).map(
      (word) => `src/${name}(1,1): error TS2304: Cannot find name '${word}'.\n`,
    ),
  );
  console.log(`${errors.join("")}Found ${errors.length} errors. Watching for file changes.`);
}

let timer;
watch("src", () => {
  clearTimeout(timer);
  timer = setTimeout(build, 10);
});
build();
