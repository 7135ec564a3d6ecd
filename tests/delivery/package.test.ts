import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import manifest from "../../package.json";
import { ROOT } from "../../scripts/toolbox.ts";
import { connect } from "../support/client.ts";
import { startEditor } from "../support/editor.ts";
import { withNeovim } from "../support/hosts.ts";
import { MARKERS } from "../support/puppet.ts";
import { alive, npmBin, project, start, until } from "../support/system.ts";

const outside = realpathSync(mkdtempSync(join(tmpdir(), "omcp-package-")));
const tarball = join(outside, `overseer-mcp-${manifest.version}.tgz`);
const installed = join(outside, "node_modules/overseer-mcp");
const env = { TMPDIR: outside, npm_config_cache: join(outside, "npm"), BUN_INSTALL_CACHE_DIR: join(outside, "bun") };
const PERMISSIONS = ["env", "read", "write", "net", "run", "sys"].map((name) => `--allow-${name}`);
const COMMANDS = {
  npx: ["npx", "-y", "--offline", "--package", tarball, "overseer-mcp"],
  bunx: [npmBin("bun"), "x", "--bun", "--package", tarball, "overseer-mcp"],
  Deno: [npmBin("deno"), "run", ...PERMISSIONS, join(installed, "dist/overseer-mcp.js")],
  "Deno, from source": [npmBin("deno"), "run", "-A", "--no-lock", join(ROOT, "src/main.ts")],
};

beforeAll(async () => {
  await $`npm pack --silent --pack-destination ${outside}`.cwd(ROOT).quiet();
  await $`npm install --offline --no-audit --prefix ${outside} ${tarball}`.quiet();
}, 120_000);
afterAll(() => rmSync(outside, { recursive: true }));

test("the package is one bundle, and installs nothing else", () => {
  expect(readdirSync(join(outside, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["overseer-mcp"]);
  expect(readdirSync(join(installed, "dist")).sort()).toEqual(["THIRD-PARTY-LICENSES", "overseer-mcp.js"]);
  expect(readFileSync(join(installed, "dist/overseer-mcp.js"), "utf8")).not.toContain(ROOT);
});

describe.each(Object.keys(COMMANDS))("under %s", (name) => {
  const command = COMMANDS[name];

  test("both servers work, by the command that setup prints", async () => {
    const cwd = project();
    const { stdout } = await start([...command, "setup", "claude", "--host", "local", "--json"], { cwd, env }).done;
    const entry = JSON.parse(stdout).config.mcpServers.overseer;
    expect(entry.command).toBe({ npx: "npx", bunx: "bunx" }[name] ?? "deno");
    const overseer = await connect(entry.args, { command: [entry.command], cwd, env });
    const { lines, waited } = await overseer.sh("echo $$; exec sleep 300", { wait_for: "\\d" });
    expect([waited, alive(Number(lines[0]))]).toEqual(["matched", true]);
    await overseer.client.close();
    await until(() => !alive(Number(lines[0])));
    const watch = await connect(["watch", ...MARKERS, "--", "sh", "-c", "echo START; echo é >&2; echo END; cat"], {
      command,
      cwd,
      env,
    });
    expect((await watch.json("await_build", { afterVersion: 0 })).output).toBe("START\né\nEND\n");
  });

  withNeovim("in Neovim", () => {
    test("a task is run and followed", async () => {
      const { address, dir } = await startEditor();
      const options = { cwd: dir, env: { ...env, NVIM: address } };
      await (await connect([], { command, ...options })).sh("echo one; sleep 1; echo two; exit 3");
      expect(await start([...command, "tail", "-f"], options).done).toMatchObject({ code: 3, stdout: "one\ntwo\n" });
    });
  });
});

test("it installs globally from a git URL", async () => {
  const [repository, user] = [project(), project()];
  const files = await $`git ls-files --cached --others --exclude-standard`.cwd(ROOT).text();
  for (const file of files.trim().split("\n")) cpSync(join(ROOT, file), join(repository, file));
  await $`git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test`.cwd(
    repository,
  );
  const online = { ...process.env, NODE_EXTRA_CA_CERTS: process.env.TEST_EXTRA_CA_CERTS };
  await $`npm install -g --prefer-offline --no-audit --prefix ${user} git+file://${repository}`.env(online).quiet();
  const s = await connect(["overseer", "--host", "local"], { command: [join(user, "bin/overseer-mcp")] });
  expect((await s.sh("echo hi")).lines).toEqual(["hi"]);
}, 300_000);
