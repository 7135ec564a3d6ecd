import { expect, test } from "bun:test";
import fc from "fast-check";
import { connect } from "../support/client.ts";
import { onHosts } from "../support/hosts.ts";
import { write } from "../support/system.ts";

const PIECES = ["a", "é", " ", "\t", "\n", "\r", "\b", "\0", "\x07", "\x1b", "[", "m", "K", "\x1b\\", "\x1bc", "\x1b7"];
const SEQUENCES = ["(B", "[m", "[K", "[2K", "[J", "[2J", "[G", "[999D", "[H", "[?25h", "[2 q", "[3C", "[A", "]0;", "P"];
const unit = fc.constantFrom(...PIECES, ...SEQUENCES.map((sequence) => `\x1b${sequence}`));
const SAMPLES = ["a\n\x1b(B\x1b[m", ...fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 7, numRuns: 60 })];

onHosts(["nvim"], "the two journals", (open) => {
  test("make the same lines of the same bytes", async () => {
    const editor = await open();
    // Without a terminal, which would change the bytes.
    await editor.editor.lua("require('overseer.config').output.use_terminal = false");
    const local = await connect(["overseer", "--host", "local"], { cwd: editor.dir });
    for (const sample of SAMPLES) {
      write(editor.dir, { sample });
      const [theirs, ours] = await Promise.all(
        [editor, local].map(async (s) => {
          const { total, lines } = await s.json("overseer_run", { cmd: ["cat", "sample"], timeout_ms: 9000 });
          return { sample, total, lines };
        }),
      );
      expect(theirs).toEqual(ours);
    }
  });
});
