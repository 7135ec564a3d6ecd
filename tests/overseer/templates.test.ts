import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { eachNeovim, onHosts } from "../support/hosts.ts";
import { gate, until, vscode, write } from "../support/system.ts";

const DONE = { timeout_ms: 30_000 };
const DEPLOY = `require("overseer").register_template({
  name = "deploy",
  desc = "Ship it",
  params = {
    env = { type = "enum", choices = { "dev", "prod" }, default = "dev" },
    tag = { type = "string" },
    count = { type = "integer", optional = true },
  },
  builder = function(p) return { cmd = { "echo", p.env, p.tag, tostring(p.count) } } end,
})`;
const slowProvider = (ms) => `require("overseer").register_template({
  name = "slow",
  generator = function(_, done)
    vim.g.listing = true
    vim.defer_fn(function() done({ { name = "late", builder = function() return { cmd = { "true" } } end } }) end, ${ms})
  end,
})`;

const PROVIDERS = {
  npm: { files: { "package.json": '{"name":"app","scripts":{"dev":"echo up; sleep 300"}}' }, name: /^npm dev/ },
  make: { files: { Makefile: "dev:\n\t@echo up; sleep 300\n" }, name: /^make dev/ },
  just: { files: { justfile: "dev port='1':\n  @echo up; sleep 300\n" }, name: /^just dev/, params: { port: "2" } },
  task: {
    files: { "Taskfile.yml": "version: '3'\ntasks:\n  dev:\n    desc: Dev\n    cmds: ['echo up', 'sleep 300']\n" },
    name: /^task dev/,
  },
  vscode: {
    files: vscode(
      [{ label: "dev", command: "echo up ${input:port}; sleep 300" }],
      [{ id: "port", type: "promptString", description: "Port", default: "1" }],
    ),
    name: /^dev$/,
    params: { port: "2" },
  },
};

onHosts(["nvim"], "templates", (open) => {
  test("a template's unique component does not touch the user's task", async () => {
    const s = await open();
    const id = await s.editor.userTask({ name: "one", cmd: "cat" });
    await s.editor.lua(`require("overseer").register_template({ name = "one", builder = function()
      return { name = "one", cmd = "echo mine; cat", components = { "unique", "default" } } end })`);
    expect((await s.json("overseer_run", { template: "one" })).lines).toEqual(["mine"]);
    expect(await s.editor.tasks()).toContainEqual({ id, name: "one", status: "RUNNING" });
  });

  for (const [provider, { files, name, params }] of Object.entries(PROVIDERS)) {
    test.skipIf(provider !== "vscode" && !Bun.which(provider))(
      `${provider}: running_task_id is right, whoever starts it`,
      async () => {
        const s = await open(files);
        const entry = async () => (await s.json("overseer_list_templates")).find((item) => name.test(item.name));
        const template = (await entry()).name;
        expect(await entry()).toMatchObject({ provider });
        expect(await entry()).not.toContainKey("running_task_id");

        const { id, waited } = await s.json("overseer_run", { template, params, wait_for: "^up" });
        expect([waited, (await entry()).running_task_id]).toEqual(["matched", id]);
        expect(await s.json("overseer_run", { template, params })).toMatchObject({ id, already_running: true });
        await s.call("overseer_stop", { task: id });
        expect(await entry()).not.toContainKey("running_task_id");

        await s.editor.lua(
          "local name, params = ... require('overseer').run_task({ name = name, params = params, disallow_prompt = true, search_params = { dir = vim.fn.getcwd() } })",
          template,
          params ?? {},
        );
        const users = await until(async () => (await s.json("overseer_list_tasks", { status: "RUNNING" }))[0]);
        expect([users.origin, (await entry()).running_task_id]).toEqual(["user", users.id]);
        await s.call("overseer_stop", { task: users.id, force: true });
      },
    );
  }

  test("a raw command counts as its template, but not in another project", async () => {
    const s = await open({ "a/Makefile": PROVIDERS.make.files.Makefile, "b/Makefile": PROVIDERS.make.files.Makefile });
    const { id } = await s.json("overseer_run", { cmd: ["make", "dev"], cwd: "a" });
    const running = async (cwd) => (await s.json("overseer_list_templates", { cwd, filter: "dev" }))[0].running_task_id;
    expect([await running("a"), await running("b")]).toEqual([id, undefined]);
  });

  test("the list has params, puts described entries first, and may be empty", async () => {
    const s = await open({ "sub/Makefile": "build:\n\t@true\n" });
    await s.editor.lua(DEPLOY);
    expect(await s.json("overseer_list_templates", { filter: "nothing" })).toEqual([]);
    const [first, ...others] = await s.json("overseer_list_templates", { cwd: "sub" });
    expect(first).toMatchObject({ name: "deploy", desc: "Ship it" });
    expect(first.params).toEqual([
      { name: "count", type: "integer", required: false },
      { name: "env", type: "enum", required: false, default: "dev", choices: ["dev", "prod"] },
      { name: "tag", type: "string", required: true },
    ]);
    expect(others).toContainEqual({ name: "make build", provider: "make", desc: null, params: [] });
  });

  test("wrong params are refused, and no form opens", async () => {
    const s = await open();
    await s.editor.lua(DEPLOY);
    const refusal = (params, template = "deploy") => s.fail("overseer_run", { template, params });
    expect(await refusal({ tag: "v1", evn: "prod" })).toContain('no parameter "evn"');
    expect(await refusal({ tag: "v1", env: "staging" })).toContain("one of dev, prod");
    expect(await refusal({ tag: "v1", count: "many" })).toContain("integer");
    expect(await refusal({})).toContain("missing required params: tag");
    expect(await refusal({}, "depoly")).toContain('nearest are "deploy"');
    expect(await s.fail("overseer_list_templates", { cwd: "nowhere" })).toContain("does not exist");
    expect(await s.editor.tasks()).toEqual([]);
    expect(await s.editor.lua("return #vim.api.nvim_list_wins()")).toBe(1);
    const params = '{"tag":1,"env":"prod","count":"3"}';
    expect((await s.json("overseer_run", { template: "deploy", params, ...DONE })).lines).toEqual(["prod 1 3"]);
  });

  test("a template found from a subdirectory runs in its own, and a new one is seen at once", async () => {
    const s = await open({ Makefile: "one:\n\t@pwd\n", "src/deep/file": "" });
    expect((await s.json("overseer_run", { template: "make one", cwd: "src/deep", ...DONE })).lines).toEqual([s.dir]);
    write(s.dir, { Makefile: "two:\n\t@echo 2\n" });
    expect((await s.json("overseer_run", { template: "make two", ...DONE })).lines).toEqual(["2"]);
  });

  test("a long list is bounded, and says how to narrow it", async () => {
    const s = await open({
      Makefile: Array.from({ length: 2000 }, (_, index) => `target${index}:\n\t@true\n`).join(""),
    });
    const [list, notice] = (await s.raw("overseer_list_templates")).blocks;
    expect(list.length).toBeLessThan(16_100);
    expect(notice).toMatch(new RegExp(`^${2000 - JSON.parse(list).length} of 2000 .* filter`));
    expect(await s.json("overseer_list_templates", { filter: "TARGET1999" })).toHaveLength(1);
  });

  test("typing goes on during a slow listing", async () => {
    const s = await open();
    await s.editor.lua(slowProvider(2000));
    await s.editor.setMode("n");
    let listed = false;
    const listing = s.json("overseer_list_templates").finally(() => {
      listed = true;
    });
    await until(() => s.editor.lua("return vim.g.listing"));
    await s.editor.keys("ityped<Esc>");
    await until(() => s.editor.lua("return vim.fn.getline(1) == 'typed'"));
    expect(listed).toBe(false);
    expect(await listing).toMatchObject([{ name: "late" }]);
  });

  test("a provider that timed out is reported", async () => {
    const s = await open();
    await s.editor.lua(slowProvider(60_000));
    expect((await s.raw("overseer_list_templates")).blocks).toEqual(["[]", expect.stringMatching(/timed out.*"slow"/)]);
  });

  test("the diagnose prompt has each provider's reason, and both directories", async () => {
    const s = await open({ "sub/Makefile": "build:\n\t@true\n" });
    const prompt = async (args) =>
      (await s.client.getPrompt({ name: "diagnose", arguments: args })).messages[0].content.text;
    expect(await prompt({})).toMatch(/make: 0\/0 available \(No Makefile/);
    const text = await prompt({ cwd: "sub" });
    expect(text).toContain("make: 1/1 available");
    expect(text).toContain(`"${s.dir}/sub"`);
    expect(text).toContain(`"${s.dir}"`);
  });

  test("the directory_local_task prompt gives Lua that runs any command", async () => {
    const s = await open();
    const args = { name: 'my "task" ]]', cmd: "printf '%s\\n' \"a]]b\" '```' \\\n é" };
    const { text } = (await s.client.getPrompt({ name: "directory_local_task", arguments: args })).messages[0].content;
    expect(text).toMatch(/does not exist yet.*'exrc' is off.*:trust/s);
    await s.editor.lua(/```lua\n(.*?)```/s.exec(text)[1]);
    expect((await s.json("overseer_run", { template: args.name, ...DONE })).lines).toEqual(["a]]b", "```", "é"]);
  });
});

eachNeovim("tasks with children", (open) => {
  const children = async (s, id) => (await s.json("overseer_list_tasks")).filter((task) => task.parent_id === id);

  test("a compound task's children are the agent's, and stop with it", async () => {
    const parts = ["api", "web"].map((label) => ({ label, command: `echo ${label}; sleep 300` }));
    const s = await open(vscode([...parts, { label: "all", type: undefined, dependsOn: ["api", "web"] }]));
    const { id } = await s.json("overseer_run", { template: "all", settle_ms: 0 });
    await until(async () => (await children(s, id)).filter(({ status }) => status === "RUNNING").length === 2);
    expect((await children(s, id)).map(({ origin }) => origin)).toEqual(["agent", "agent"]);
    expect((await s.tail({ task: id })).note).toMatch(/output is in tasks \d+, \d+/);
    expect((await s.json("overseer_list_templates", { filter: "all" }))[0].running_task_id).toBe(id);
    expect(await s.json("overseer_run", { template: "all", settle_ms: 0 })).toMatchObject({
      id,
      already_running: true,
    });
    expect(await (await s.another()).fail("overseer_stop", { task: "api" })).toContain("another agent");
    await s.call("overseer_restart", { task: id, settle_ms: 0 });
    expect(await s.tail({ task: "web", wait_for: "web" })).toMatchObject({ status: "RUNNING", match: 2 });
    await s.call("overseer_stop", { task: id });
    expect(await s.json("overseer_list_tasks", { status: "RUNNING" })).toEqual([]);
    await s.call("overseer_dispose", { task: id });
    expect(await s.editor.tasks()).toEqual([]);
  });

  const serve = (command) =>
    vscode([
      { label: "prepare", command },
      { label: "serve", command: "touch served; echo ready; cat", dependsOn: ["prepare"] },
    ]);

  test("a wait goes on through a dependency, also after a restart", async () => {
    const s = await open(serve("true"));
    const { id, waited } = await s.json("overseer_run", { template: "serve", wait_for: "ready" });
    expect(waited).toBe("matched");
    expect(await s.json("overseer_restart", { task: id, wait_for: "ready" })).toMatchObject({
      waited: "matched",
      match: 2,
    });
  });

  test("a dependency that fails later does not fail a parent that runs", async () => {
    const s = await open(serve("mkdir once"));
    const { id } = await s.json("overseer_run", { template: "serve", wait_for: "ready" });
    const [child] = await children(s, id);
    expect((await s.json("overseer_restart", { task: child.id, ...DONE })).status).toBe("FAILURE");
    expect(await s.tail({ task: id, wait_for: "never", timeout_ms: 50 })).toMatchObject({
      status: "RUNNING",
      waited: "timeout",
    });
  });

  test.each([
    ["shell", "parallel"],
    ["process", "sequence"],
  ])("a task of type %s with no command is its dependencies, in %s", async (type, dependsOrder) => {
    const parts = ["a", "b"].map((label) => ({ label, command: `touch ${label}` }));
    const s = await open(
      vscode([...parts, { label: "all", type, dependsOn: ["a", "b"], dependsOrder }, { label: "none" }]),
    );
    expect(await s.json("overseer_run", { template: "all", ...DONE })).toMatchObject({
      status: "SUCCESS",
      children: [{ status: "SUCCESS" }, { status: "SUCCESS" }],
    });
    expect(await s.fail("overseer_run", { template: "none" })).toContain("no command");
  });

  test("a task that runs after another has its caller's environment, and its owner", async () => {
    const s = await open({}, ["overseer"], { WHO: "caller" });
    await s.editor.lua(`local function register(name, cmd, after)
        require("overseer").register_template({ name = name, builder = function()
          return { name = name, cmd = cmd, components = { "default", { "run_after", tasks = after } } } end })
      end
      register("first", "true", { "second" })
      register("second", "true", { { name = "third", cmd = "echo $WHO $GIVEN; cat" } })`);
    await s.json("overseer_run", { template: "first", env: { GIVEN: "given" }, ...DONE });
    const [third] = await until(async () => {
      const tasks = await s.json("overseer_list_tasks");
      return tasks.length === 3 && tasks;
    });
    expect(third).toMatchObject({ name: "third", mine: true });
    expect((await s.tail({ task: third.id, wait_for: "\\w" })).lines).toEqual(["caller given"]);
  });

  test("a failed dependency is reported on the parent", async () => {
    const s = await open(serve("exit 3"));
    await s.editor.lua("require('overseer').open({ enter = false })");
    const started = await s.json("overseer_run", { template: "serve", wait_for: "ready" });
    expect(started).toMatchObject({
      status: "FAILURE",
      error: expect.stringMatching(/\(prepare\) failed: exit code 3/),
    });
    await until(() =>
      s.editor.lua(
        "return vim.iter(vim.api.nvim_list_bufs()):any(function(b) return table.concat(vim.fn.getbufline(b, 1, '$')):find('FAILURE: serve') ~= nil end)",
      ),
    );
  });

  test("a pending parent that is stopped never starts", async () => {
    const s = await open(serve(gate("go")));
    const { id, status } = await s.json("overseer_run", { template: "serve", settle_ms: 0 });
    expect(status).toBe("PENDING");
    expect(await s.json("overseer_stop", { task: id })).toMatchObject({ status: "CANCELED" });
    write(s.dir, { go: "" });
    await s.call("overseer_restart", { task: "prepare", ...DONE });
    expect(await s.tail({ task: id })).toMatchObject({ status: "CANCELED" });
    expect(existsSync(join(s.dir, "served"))).toBe(false);
  });
});
