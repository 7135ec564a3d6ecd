// What a dev server knows reaches the agent unasked.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { agent, context, line, reason, SILENT } from "../support/agent.ts";
import { edit, verdict } from "../support/edits.ts";
import { openShared } from "../support/hosts.ts";
import { fixture, freePort, git, npmBin } from "../support/system.ts";

async function serve(files, cmd, wait_for) {
  const s = await openShared({ ...files, ".gitignore": "node_modules\nrequested", requested: "" });
  git(s.dir, "init");
  git(s.dir, "add", ".");
  git(s.dir, "commit", "-m", "start");
  await s.json("overseer_run", { cmd, wait_for, timeout_ms: 30_000 });
  const a = agent(s);
  await a.prompt();
  return { s, a, requested: () => readFileSync(join(s.dir, "requested"), "utf8") };
}

const PAGES = { "app/cart/page.js": 'import "../row.js";', "app/row.js": "", "app/pay/route.js": "" };
const next = (version) => serve(PAGES, ["node", fixture("next.mjs"), version], "Ready");

test("Next.js is asked for its errors, and for no page but one that has thrown", async () => {
  const { s, a, requested } = await next("16.0.0");
  expect(context(await a.edit("app/pay/route.js", "BROKEN"))).toContain("app/pay/route.js:1");
  expect(reason(await a.finish())).toContain("app/pay/route.js:1");
  expect(await a.edit("app/pay/route.js", "")).toEqual(SILENT);
  expect([line(await a.finish()), requested()]).toEqual([expect.stringContaining("passes"), ""]);

  const [{ ports }] = await s.json("overseer_list_tasks");
  const url = `localhost:${ports[0]}/cart`;
  expect((await verdict(s, await edit(s, { "app/row.js": "THROWS" }), { url })).ok).toBe(false);
  expect((await verdict(s, await edit(s, { "app/pay/route.js": "//" }))).ok).toBe(false);
  await edit(s, { "app/row.js": "" });
  expect((await verdict(s, undefined, { url })).ok).toBe(true);
});

test("where Next.js cannot answer, the file's page is requested, and never a route handler", async () => {
  const { s, requested } = await next("15.0.0");
  expect(await verdict(s, await edit(s, { "app/row.js": "BROKEN" }))).toMatchObject({
    ok: false,
    diagnostics: [{ file: "app/row.js" }],
  });
  expect((await verdict(s, await edit(s, { "app/row.js": "" }))).ok).toBe(true);
  expect((await verdict(s, await edit(s, { "app/pay/route.js": "//" }))).ok).toBeNull();
  // A page is requested again if the server logs a compilation only after its answer.
  expect(requested()).toMatch(/^(?:\/cart\n){2,}$/);
});

test("under Vite, a file that is gone fails at its importer, and the page and the config get verdicts", async () => {
  const page = (script) => `<html>\n<script type="module" src="/${script}"></script></html>`;
  const files = {
    "index.html": page("main.ts"),
    "main.ts": 'import "./logo.svg";\nimport "./n";',
    "n.ts": "",
    "logo.svg": "<svg/>",
  };
  const config = "if (!process.env.AI_AGENT) throw new Error('no agent'); export default {};";
  const { s, a } = await serve(
    { ...files, "vite.config.mjs": config },
    [npmBin("vite"), "--port", String(await freePort())],
    "Local:",
  );
  expect(context(await a.shell("git rm logo.svg"))).toContain("main.ts:1");
  expect(await a.shell("git checkout HEAD logo.svg")).toEqual(SILENT);
  expect(context(await a.shell("git mv n.ts m.ts"))).toContain("main.ts:2");
  expect(await a.shell("git mv m.ts n.ts")).toEqual(SILENT);
  for (const [file, bad, good] of [
    ["index.html", page("typo.ts"), page("main.ts")],
    ["vite.config.mjs", "export default {;", config],
  ]) {
    expect(await verdict(s, await edit(s, { [file]: bad }))).toMatchObject({ ok: false, diagnostics: [{ file }] });
    expect((await verdict(s, await edit(s, { [file]: good }))).ok).toBe(true);
  }
});

test("a request's error holds the finish once, and the error of each start never does", async () => {
  const app = (body) => `console.error(new Error("no cache"));
    require("http").createServer((_, response) => { ${body}; response.end(); })
      .listen(${port}, () => console.log("listening on " + process.pid));`;
  const port = await freePort();
  const logs = 'console.error(new TypeError("no user"))';
  const { s, a } = await serve({ "app.cjs": app("") }, ["node", "--watch", "app.cjs"], "listening");
  const request = async () => {
    const logged = s.tail({ wait_for: "no user", since: (await s.tail()).total });
    await fetch(`http://localhost:${port}/`);
    await logged;
  };
  expect(await a.edit("app.cjs", app(logs))).toEqual(SILENT);
  await request();
  expect(reason(await a.finish())).toMatch(/^(?!.*no cache).*no user/s);
  await a.finish();
  expect(await a.edit("app.cjs", `${app(logs)} // a comment`)).toEqual(SILENT);
  await request();
  expect(line(await a.finish())).toContain("still fails");
});
