// Each means, on real processes, with made-up homes, sockets and servers.

import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { bubblewrapPath } from "../../scripts/toolbox.ts";
import { bubblewrap } from "../../src/checks/confine/bubblewrap.ts";
import { type Choice, chooseMeans } from "../../src/checks/confine/choose.ts";
import { confine } from "../../src/checks/confine/confine.ts";
import { landlock } from "../../src/checks/confine/landlock.ts";
import { seatbelt } from "../../src/checks/confine/seatbelt.ts";
import { folderOf } from "../../src/checks/state-folder.ts";
import { commit } from "../support/repository.ts";
import { defer, gate, holdPort, project, script, start, until, write } from "../support/system.ts";

const PERL = "/usr/bin/perl";
const BWRAP = bubblewrapPath() ?? "bwrap";
const isLinux = process.platform === "linux";
const MEANS: Record<string, Partial<Choice>> = isLinux
  ? {
      bubblewrap: { means: bubblewrap(BWRAP), guard: PERL },
      "bubblewrap without the guard": { means: bubblewrap(BWRAP) },
      "Landlock in namespaces": { means: landlock(PERL, true), guard: PERL },
      "Landlock by itself": { means: landlock(PERL, false), guard: PERL },
    }
  : { seatbelt: { means: seatbelt() } };

function setUp(choice: Partial<Choice>) {
  const home = project({ ".bashrc": "rc\n", ".ssh/id": "made-up key\n", "bin/tool": "", ".cache/go-build/a": "" });
  const checkout = join(home, "work");
  write(checkout, { "clean.txt": "clean\n", "src/edited.txt": "old\n", ".gitignore": "out\n" });
  commit(checkout);
  write(checkout, { "src/edited.txt": "edited\n", "new.txt": "untracked\n" });
  const env = { HOME: home, PATH: `${home}/bin:${process.env.PATH}`, BUN: process.execPath };
  async function begin(code: string, allow: string[] = []) {
    const work = ["src/edited.txt", "new.txt"];
    const terms = { name: "t", checkout, allow, work, cache: join(folderOf(checkout), "cache"), writable: [] };
    const invocation = { cmd: ["sh", "-c", code], cwd: checkout, env };
    const confined = await confine(invocation, terms, async () => ({ failures: [], gaps: [], ...choice }));
    defer(confined.close);
    const { done } = start(confined.invocation.cmd, confined.invocation);
    return async () => {
      const { stdout, stderr, code } = await done;
      const aftermath = confined.inspect((stdout + stderr).split("\n"));
      const allows = aftermath.refusalsIn(stdout + stderr).map(({ allow }) => allow);
      return { ...aftermath, stdout, stderr, code, allows };
    };
  }
  const run = async (code: string, allow: string[] = []) => (await begin(code, allow))();
  return { home, checkout, begin, run, read: (path: string) => readFileSync(join(checkout, path), "utf8") };
}

const connect = (target: object): string =>
  `$BUN -e 'require("net").connect(${JSON.stringify(target)}, () => process.exit(0)).on("error", (e) => { console.error(e.message); process.exit(1) })'`;

async function socketAt(path: string): Promise<string> {
  const server = createServer((socket) => socket.destroy());
  await new Promise<void>((resolve) => server.listen(path, resolve));
  defer(() => server.close());
  return path;
}

describe.each(Object.entries(MEANS))("%s", (_, choice) => {
  test("ordinary work is not hindered", async () => {
    const { run, read } = setUp(choice);
    const ownServer = `$BUN -e 'const s = Bun.serve({ port: 0, hostname: "127.0.0.1", fetch: () => new Response("own") }); console.log(await (await fetch(s.url)).text()); s.stop()'`;
    const { stdout, stderr, code, hasStarted } = await run(`set -e
      mkdir -p out/a; echo 1 >out/a/f; mv out/a out/b; rm -r out; echo made >made.txt; echo 2 >~/.cache/go-build/a
      git status --short >/dev/null; ${ownServer}
      cd "$(mktemp -d)"; git init -q -b main; git -c user.name=a -c user.email=a@example.invalid commit -qm a --allow-empty
      exit 7`);
    expect({ stdout, stderr, code, hasStarted }).toEqual({ stdout: "own\n", stderr: "", code: 7, hasStarted: true });
    expect(read("made.txt")).toBe("made\n");
  });

  test("credentials, settings, programs, .git and our own files are out of reach, until they are allowed", async () => {
    const { run, read, home, checkout } = setUp(choice);
    const { stdout, allows } = await run(`cat ~/.ssh/id; echo x >>~/.bashrc; echo x >~/bin/tool
      echo x >"$PWD/.git/hooks/pre-commit"; echo x >${folderOf(checkout)}/checks.json`);
    expect([stdout, read("../.bashrc"), read("../bin/tool")]).toEqual(["", "rc\n", ""]);
    expect(existsSync(join(checkout, ".git/hooks/pre-commit"))).toBe(false);
    expect(existsSync(join(folderOf(checkout), "checks.json"))).toBe(false);
    const lifting = [`read:${home}/.ssh/id`, `write:${home}/.bashrc`, `write:${home}/bin/tool`, "write:.git"];
    expect(allows.slice(0, 4)).toEqual(lifting);
    const allowed = await run("set -e; cat ~/.ssh/id; echo x >>~/.bashrc; echo x >~/bin/tool; echo x >.git/x", lifting);
    expect(allowed).toMatchObject({ stdout: "made-up key\n", stderr: "", code: 0 });
  });

  test("uncommitted work cannot be changed, and the attempt is named", async () => {
    const { run, read } = setUp(choice);
    const { tried } = await run("git checkout -- .; echo >new.txt; rm src/edited.txt; sed -i.bak s/e/x/ new.txt");
    expect([read("src/edited.txt"), read("new.txt")]).toEqual(["edited\n", "untracked\n"]);
    expect(tried.toSorted()).toEqual(["new.txt", "src/edited.txt"]);
  });

  test("the machine's servers and sockets are refused, and `network` opens only those of databases", async () => {
    const { run, home } = setUp(choice);
    const server = connect({ host: "127.0.0.1", port: (await holdPort()).port });
    const database = connect({ path: await socketAt(join(home, ".s.PGSQL.5999")) });
    const editor = connect({ path: await socketAt(join(home, "editor.sock")) });
    for (const code of [server, database]) {
      expect(await run(code)).toMatchObject({ code: 1, allows: ["network"] });
      expect(await run(code, ["network"])).toMatchObject({ code: 0 });
    }
    const lifting = [`write:${home}/editor.sock`];
    expect(await run(editor, ["network"])).toMatchObject({ code: 1, allows: lifting });
    expect(await run(editor, lifting)).toMatchObject({ code: 0 });
  });

  if (choice.guard) {
    test("its own writes are told from a save during the run, and nothing outlives it", async () => {
      const { begin, checkout, read } = setUp(choice);
      const end = await begin(`echo formatted >clean.txt; mv src gone; setsid sleep 100 & ${gate("go")}`);
      await until(() => read("clean.txt") === "formatted\n");
      write(checkout, { "src/edited.txt": "saved\n", go: "" });
      const { wrote, tried } = await end();
      expect(["clean.txt", "src/edited.txt", "go"].map((path) => wrote(path))).toEqual([true, false, false]);
      expect([tried, read("src/edited.txt")]).toEqual([["src"], "saved\n"]);
    });
  }
});

test("with no means nothing runs", async () => {
  await expect(setUp({}).run("true")).rejects.toThrow("checks allow t all");
});

test("the best means that works is chosen", async () => {
  const { means, failures } = await chooseMeans({ PATH: `${dirname(BWRAP)}:${process.env.PATH}` }, project());
  expect([means?.name, failures]).toEqual([isLinux ? "bubblewrap" : "seatbelt", []]);
});

if (isLinux) {
  test("a bubblewrap that confines nothing is not trusted, and one in the checkout is not tried", async () => {
    const folder = project();
    script(folder, "bwrap", '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n');
    const env = { PATH: `${folder}:${process.env.PATH}` };
    const { means, failures } = await chooseMeans(env, project());
    expect([means?.name, failures]).toEqual(["landlock", ["bubblewrap does not work here (it refused nothing)."]]);
    expect((await chooseMeans(env, folder)).failures).toEqual([]);
  });
}
