import { expect, test } from "bun:test";
import { connect } from "../support/client.ts";
import { readSlowly, startEditor } from "../support/editor.ts";
import { eachHost, eachNeovim, HOSTS, onHosts } from "../support/hosts.ts";
import { gate, until, write } from "../support/system.ts";

const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => String(from + index));
const DONE = { timeout_ms: 60_000 };

eachHost(
  "output",
  (open) => {
    test("a wait finds a line that has scrolled out of the reply, and quotes it", async () => {
      const s = await open();
      await s.sh("echo READY; seq 500; cat", { wait_for: "^500$" });
      const seen = await s.tail({ wait_for: "READY" });
      expect(seen.head).toBe('status=RUNNING total=501 from=492 waited=matched match=1 match_text="READY"');
      expect(seen.lines).toEqual(numbers(491, 500));
    });

    test("a long line stays one line, and a redrawn one is its last state", async () => {
      const s = await open();
      await s.sh(
        `printf '%0300d\\n' 7; awk 'BEGIN { for (i = 1; i <= 40000; i++) printf "\\r%d%%", i; print "" }'`,
        DONE,
      );
      expect(await s.tail()).toMatchObject({ total: 2, exit_code: 0, lines: ["7".padStart(300, "0"), "40000%"] });
    });

    test("numbers go on after a screen clear", async () => {
      const s = await open();
      await s.sh("seq 6; printf '\\033[2J\\033[3J\\033[Hafter\\n'; cat", { wait_for: "after" });
      expect(await s.tail({ since: 6 })).toMatchObject({ total: 7, from: 7, lines: ["after"] });
    });

    test("an unfinished line is shown, and returns once it is finished", async () => {
      const s = await open();
      await s.sh(`printf 'migrating... '; ${gate("go")}; echo FAILED; cat`, { wait_for: "migrating" });
      expect(await s.tail()).toMatchObject({ total: 0, lines: ["migrating..."] });
      write(s.dir, { go: "" });
      expect(await s.tail({ since: 0, wait_for: "FAILED\\s*$" })).toMatchObject({
        total: 1,
        lines: ["migrating... FAILED"],
      });
    });

    test("total passes 120,000 and still rises", async () => {
      const s = await open();
      await s.sh(`seq 120000; ${gate("go")}; echo more; cat`, { wait_for: "^120000$", ...DONE });
      expect(await s.tail({ lines: 1 })).toMatchObject({ total: 120_000, lines: ["120000"] });
      expect((await s.tail({ from: 20_001, lines: 2 })).lines).toEqual(["20001", "20002"]);
      write(s.dir, { go: "" });
      expect(await s.tail({ since: 120_000, wait_for: "more" })).toMatchObject({ total: 120_001, lines: ["more"] });
    });

    test("one error in 5,000 lines is found in one small call", async () => {
      const s = await open();
      await s.sh("seq 2499; echo 'Error: boom'; seq 2501 5000", DONE);
      const seen = await s.tail({ grep: "(?i)error", context: 1 });
      expect(seen).toMatchObject({ total: 5000, matches: 1, lines: ["2499-2499", "2500:Error: boom", "2501-2501"] });
      expect(seen.bytes).toBeLessThan(1000);
    });

    test("a 5 MB line gives a bounded reply that counts what is left out", async () => {
      const s = await open();
      await s.sh("printf start; head -c 5000000 /dev/zero | tr '\\0' x; echo end; echo last", DONE);
      const seen = await s.tail();
      expect(seen.bytes).toBeLessThanOrEqual(10_000);
      expect(seen.lines).toEqual([expect.stringMatching(/^startx+\[… 49\d{5} characters left out.*x+end$/), "last"]);
    });

    test("invalid bytes are replaced, and what is split over writes stays whole", async () => {
      const s = await open();
      const script = `printf 'a\\377b\\0c\\n\\342\\202'; ${gate("one")}; printf '\\254 \\033[3'; ${gate("two")}; printf '1mred\\033[0m\\n'`;
      await s.sh(script, { wait_for: "^a" });
      write(s.dir, { one: "" });
      await s.tail({ wait_for: "€" });
      write(s.dir, { two: "" });
      expect((await s.tail({ wait_for: "never" })).lines).toEqual(["a\uFFFDbc", "€ red"]);
    });

    test("a last line without a newline counts once the task has exited", async () => {
      const s = await open();
      expect(await s.sh("echo one; printf two; exit 3", DONE)).toMatchObject({
        status: "FAILURE",
        exit_code: 3,
        total: 2,
      });
      expect(await s.tail({ since: 1 })).toMatchObject({
        head: "status=FAILURE exit_code=3 total=2 from=2",
        lines: ["two"],
      });
    });

    test("an erased last line does not count", async () => {
      const s = await open();
      expect(await s.sh("echo a; printf 'spin\\r\\033[K'", { timeout_ms: 30_000 })).toMatchObject({
        total: 1,
        lines: ["a"],
      });
    });

    test("a large pattern on a long line is refused", async () => {
      const s = await open();
      await s.sh("head -c 200000 /dev/zero | tr '\\0' a", { timeout_ms: 30_000 });
      expect(await s.fail("overseer_tail", { grep: "[a-m].{1,900}[!?]" })).toContain("could take too long");
    });

    test("all output is there at the exit", async () => {
      const s = await open();
      for (let round = 0; round < 2; round++) {
        expect(await s.sh("seq 20000", DONE)).toMatchObject({ waited: "exited", total: 20_000 });
      }
      const { id } = await s.sh(`echo ready; ${gate("go")}; seq 9000`);
      if (s.editor) await readSlowly(s.editor, id, `${s.dir}/go`);
      else write(s.dir, { go: "" });
      expect(await s.tail({ task: id, wait_for: "never" })).toMatchObject({ waited: "exited", total: 9001 });
    });
  },
  ["t", "n"],
);

onHosts(HOSTS, "reading", (open) => {
  test("since shows a gap, from pages forward, and max_bytes holds for the whole reply", async () => {
    const s = await open();
    await s.sh("seq 1000", DONE);
    expect(await s.tail({ since: 100, lines: 3 })).toMatchObject({ from: 998, lines: numbers(998, 1000) });
    expect(await s.tail({ from: 100, lines: 3 })).toMatchObject({ from: 100, next: 103, lines: numbers(100, 102) });
    expect(await s.tail({ since: 1000 })).toMatchObject({ head: "status=SUCCESS exit_code=0 total=1000", lines: [] });
    expect((await s.tail({ since: 2000 })).note).toContain("past");
    for (const more of [{}, { from: 1 }, { grep: "\\d" }, { wait_for: "^1$" }]) {
      const seen = await s.tail({ lines: 1000, max_bytes: 300, ...more });
      expect(seen.bytes).toBeLessThanOrEqual(300);
      expect(seen.lines.length).toBeGreaterThan(10);
      expect(seen.omitted).toBe(1000 - seen.lines.length);
    }
  });

  test("a full journal drops its oldest lines, and says so", async () => {
    const s = await open();
    await s.sh(`awk 'BEGIN { for (i = 1; i <= 20000; i++) printf "%01000d\\n", i }'`, DONE);
    const seen = await s.tail({ from: 1, lines: 1 });
    expect(seen).toMatchObject({ total: 20_000, from: seen.dropped + 1 });
    expect(Number(seen.lines[0])).toBe(seen.from);
    expect((20_000 - seen.dropped) * 1001).toBeGreaterThan(16 * 2 ** 20);
  });

  test("no pattern hangs the server", async () => {
    const s = await open();
    await s.sh(`echo ${"a".repeat(200)}!`, DONE);
    expect(await s.tail({ grep: "^(a+)+$" })).toMatchObject({ matches: 0 });
    expect(await s.fail("overseer_tail", { grep: "^(a+)+\\1$" })).toContain("could take too long");
    expect(await s.fail("overseer_tail", { wait_for: "(" })).toContain("not a JavaScript regular expression");
  });
});

eachNeovim("output in the editor", (open, { nvim }) => {
  test("numbers hold across changes of mode, and are the same for every client", async () => {
    const s = await open();
    await s.sh(`seq 3; ${gate("a")}; seq 4 6; ${gate("b")}; seq 7 9; cat`, { wait_for: "^3$" });
    await s.editor.setMode("n");
    write(s.dir, { a: "" });
    expect((await s.tail({ since: 3, wait_for: "^6$" })).lines).toEqual(numbers(4, 6));
    await s.editor.setMode("t");
    write(s.dir, { b: "" });
    expect((await s.tail({ since: 6, wait_for: "^9$" })).lines).toEqual(numbers(7, 9));
    expect(await (await s.another()).tail()).toMatchObject({ total: 9, lines: numbers(1, 9) });
  });

  for (const mode of ["n", "t"]) {
    test(`a task from before the first connection is read from its start, in mode ${mode}`, async () => {
      const editor = await startEditor({ nvim, mode });
      const script = `seq 50; printf '%0300d\\n' 7; ${gate("go")}; echo later`;
      await editor.userTask({ cmd: ["sh", "-c", script] });
      await until(() =>
        editor.lua(`local task = require('overseer').list_tasks()[1]
          return (vim.inspect(task.strategy.pending_output) .. table.concat(vim.fn.getbufline(task:get_bufnr(), 1, '$'))):find('0007') ~= nil`),
      );
      const s = await connect(["overseer"], { env: { NVIM: editor.address } });
      expect((await s.tail({ lines: 100 })).lines).toEqual([...numbers(1, 50), "7".padStart(300, "0")]);
      write(editor.dir, { go: "" });
      expect(await s.tail({ since: 51, wait_for: "never" })).toMatchObject({ total: 52, lines: ["later"] });
    });
  }
});
