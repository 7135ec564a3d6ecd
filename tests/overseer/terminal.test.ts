import { expect, test } from "bun:test";
import { readSlowly } from "../support/editor.ts";
import { eachHost } from "../support/hosts.ts";
import { load } from "../support/recordings.ts";
import { gate, until, write } from "../support/system.ts";

const TERMINAL = { terminal: true, timeout_ms: 9000 };

eachHost(
  "a terminal's output",
  (open, { kind, mode }) => {
    test("a progress block that is redrawn pushes nothing out, and every line keeps its number", async () => {
      const s = await open();
      const block = "for n in $(seq 100); do printf '\\033[2A\\033[2Kone %s\\n\\033[2Ktwo %s\\n' $n $n; done";
      const started = await s.sh(`echo warning; echo one; echo two; ${block}; echo done`, TERMINAL);
      expect(started).toMatchObject({ lines: ["warning", "one 100", "two 100", "done"], total: 204, redrawn: 200 });
      expect(await s.tail()).toMatchObject({ lines: started.lines, redrawn: 200 });
      expect(await s.tail({ lines: 4 })).toMatchObject({ lines: ["two 99", "one 100", "two 100", "done"], from: 201 });
      expect((await s.tail({ since: 0, grep: "^one" })).matches).toBe(101);
    });

    test("a line that is wider than the terminal counts for its rows, and one that is stepped over stays", async () => {
      const s = await open();
      const script = `echo kept; printf '%0150d\\n\\033[2A\\033[Jshort\\n' 0; echo a; echo b; printf '\\033[2A\\033[2KA\\r\\033[2Bc'`;
      expect((await s.sh(script, TERMINAL)).lines).toEqual(["kept", "short", "A", "b", "c"]);
    });

    test("words that the cursor has put apart stay apart", async () => {
      const s = await open();
      await s.sh("printf 'Local:\\033[3Chttp://x\\033[20Gready\\033[5;1Hnext\\n'", TERMINAL);
      expect((await s.tail({ since: 0 })).lines).toEqual(["Local: http://x ready next"]);
    });

    test("blank lines and bare prefixes are kept, and not counted", async () => {
      const s = await open();
      const { lines } = await s.sh("for n in $(seq 25); do echo web:dev: $n; echo 'web:dev: '; echo; done", TERMINAL);
      expect([lines[0], lines.length]).toEqual(["web:dev: 6", 60]);
    });

    test("a full-screen program reads as its screen, on which a wait matches", async () => {
      const s = await open();
      write(s.dir, { cast: Buffer.concat(load("by-edit/turbo-tui.pty.cast").writes.map(([, bytes]) => bytes)) });
      const script = `cat cast; read key; printf '\\033[30;1HSE\\033[31;1Hx\\033[30;3HEN'; ${gate("go")}; printf '\\033[?1049l'; echo over`;
      const started = await s.sh(`stty -echo; ${script}`, { ...TERMINAL, wait_for: "^ » +api#dev +│" });
      expect(started).toMatchObject({ waited: "matched", screen: true });
      expect(started.lines[0]).toMatch(/^Tasks \(\/ - Search\) +│/);
      const sent = await s.tail({ task: started.id, wait_for: "^SEEN|^ » +api#dev +│" }, "overseer_send");
      expect([sent.screen, sent.lines[29]]).toEqual(["true", expect.stringMatching(/^SEEN/)]);
      write(s.dir, { go: "" });
      const after = await s.tail({ wait_for: "never" });
      expect([after.screen, after.lines.at(-1), after.lines.join().includes("SEEN")]).toEqual([
        undefined,
        "over",
        false,
      ]);
    });

    test("a question for the cursor's place is answered once, also when its window opens later", async () => {
      const s = await open({
        "ask.cjs": `process.stdin.setRawMode(true).on("data", (data) => console.log("heard", JSON.stringify(String(data))));
          process.stdout.write("one\\nab\\x1b["); setTimeout(() => process.stdout.write("6n"), 50);`,
      });
      const { id } = await s.json("overseer_run", { cmd: ["node", "ask.cjs"], ...TERMINAL, wait_for: "heard" });
      await s.editor?.setMode("n");
      const { lines } = await s.tail({ task: id, text: "q", enter: false, wait_for: 'q"' }, "overseer_send");
      expect([(await s.tail({ grep: "heard" })).lines[0], lines]).toEqual(['2:abheard "\\u001b[2;3R"', ['heard "q"']]);
      expect((await s.tail({ grep: "heard" })).matches).toBe(2);
    });

    test("so are the other questions of a program's start, in order", async () => {
      const unknownToNeovim = {
        "\x1b]11;?\x1b\\": /\]11;rgb:[\w/]+/,
        "\x1b]10;?\x07": /\]10;rgb:[\w/]+/,
        "\x1b[18t": /\[8;\d+;\d+t/,
      };
      const questions = {
        // In normal mode the task has a real terminal, which answers for itself.
        ...(mode === "n" ? {} : unknownToNeovim),
        "\x1b[>0q": /P>\|[^"]+/,
        "\x1b[?2026$p": /\[\?2026;\d\$y/,
        "\x1b[5n": /\[0n/,
        "\x1b[>c": /\[>[\d;]+c/,
        "\x1b[c": /\[\?[\d;]+c/,
      };
      const s = await open({
        "ask.cjs": `let heard = "";
          process.stdin.setRawMode(true).on("data", (data) => {
            heard += data;
            if (/\\?[\\d;]+c$|!$/.test(heard)) console.log(JSON.stringify(heard.replace(/[\\0-\\x1f\\\\]+/g, " ")));
          });
          process.stdout.write(${JSON.stringify(Object.keys(questions).join(""))});`,
      });
      const { id } = await s.json("overseer_run", { cmd: ["node", "ask.cjs"], ...TERMINAL, wait_for: 'c"' });
      await s.editor?.setMode("n");
      const { lines } = await s.tail({ task: id, text: "!", enter: false, wait_for: '!"' }, "overseer_send");
      const answers = Object.values(questions).map((pattern) => expect.stringMatching(pattern));
      expect(JSON.parse(lines.at(-1)).slice(1, -1).split(" ")).toEqual(answers);
    });

    test("terminal chooses between a terminal and a pipe, also for watch", async () => {
      const s = await open();
      const script = "[ -t 1 ] && echo terminal || echo pipe";
      const on = async (terminal) => (await s.sh(script, { terminal, timeout_ms: 9000 })).lines[0];
      expect([await on(true), await on(false), await on(undefined)]).toEqual([
        "terminal",
        "pipe",
        kind === "local" ? "pipe" : "terminal",
      ]);
      const watch = await open({}, [
        "watch",
        "--terminal",
        "--end-marker",
        "END",
        "--",
        "sh",
        "-c",
        `${script}; echo END; cat`,
      ]);
      expect((await watch.json("await_build", { afterVersion: 0, format: "text" })).output).toBe("terminal\nEND\n");
    });

    test("watch gets the last lines of a command that exits on a terminal while the editor is busy", async () => {
      const script = `echo ready; ${gate("go")}; seq 9000; echo END`;
      const s = await open({}, ["watch", "--terminal", "--end-marker", "END", "--", "sh", "-c", script]);
      await until(async () => (await s.call("get_live_output")).includes("ready"));
      if (s.editor) await readSlowly(s.editor, 1, `${s.dir}/go`);
      else write(s.dir, { go: "" });
      expect((await s.json("await_build", { afterVersion: 0, format: "text" })).output).toEndWith("9000\nEND\n");
    });
  },
  ["t", "n"],
);
