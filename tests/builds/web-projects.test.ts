// What is worked out from a web project's files, and from Next.js's answers.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { mayMean, readSources, referencesIn } from "../../src/builds/evidence/imports.ts";
import { outcomeOf } from "../../src/builds/evidence/next.ts";
import { routeOf, routeShowing } from "../../src/builds/evidence/next-pages.ts";
import { Places } from "../../src/diagnostics/places.ts";
import { servesVite } from "../../src/project/vite.ts";
import { project } from "../support/system.ts";

test.each([
  ['import a from "./lib/a";', true],
  ['const a = await import("./lib/a.js?raw");', true],
  ['export * from "@/lib/a";', true],
  ['<script type="module" src="/src/lib/a.ts"></script>', true],
  ['glob("./*.ts"); import "./lib/a"; /* */', true],
  ['import a from "./a";', false],
  ['// import a from "./lib/a";', false],
  ['/*\nimport a from "./lib/a";\n*/', false],
])("whether %j names src/lib/a.ts", (source, wanted) => {
  const references = referencesIn("/app/src/main.ts", source);
  expect(references.some((reference) => mayMean(reference, "/app", "/app/src/lib/a.ts"))).toBe(wanted);
});

test.each([
  ["app/page.tsx", ""],
  ["src/app/(shop)/cart/page.js", "cart"],
  ["pages/index.js", ""],
  ["pages/docs/reindex.tsx", "docs/reindex"],
  ["app/blog/[slug]/page.js", undefined],
  ["app/_drafts/page.js", undefined],
  ["app/api/pay/route.js", undefined],
  ["pages/api/pay.js", undefined],
  ["pages/_app.js", undefined],
])("the route of %s is %j", (file, route) => {
  expect(routeOf(file)).toBe(route);
});

test("a file belongs to the nearest page that shows it, and never to a route handler", async () => {
  const home = project({
    "app/shop/layout.js": "",
    "app/shop/cart/page.js": 'import "@/parts/list";',
    "app/pay/route.js": 'import "../../lib/bank.js";',
    "parts/list.js": 'import "./row.js";',
    "parts/row.js": 'import "./list.js";',
    "lib/bank.js": "",
  });
  const sources = await readSources(home, new AbortController().signal);
  const files = ["parts/row.js", "app/shop/layout.js", "lib/bank.js", "app/pay/route.js"];
  expect(files.map((file) => routeShowing(home, sources, join(home, file)))).toEqual([
    "shop/cart",
    "shop/cart",
    undefined,
    undefined,
  ]);
});

const issue = (severity) => ({
  severity,
  filePath: "[project]/app/page.js",
  title: "Export `zz` doesn't exist in target module",
  description: "It was not found in module **[project]/lib/n.js [app-rsc] (ecmascript)**.\nDid you mean to import `n`?",
  source: { filePath: "[project]/app/page.js", range: { start: { line: 3, column: 9 } } },
});
const detail = "It was not found in module lib/n.js.\nDid you mean to import `n`?";

test.each([
  [{ issues: [issue("warning")] }, { ok: true, diagnostics: [] }],
  [{ issues: [issue("error")] }, { ok: false, diagnostics: [{ file: "app/page.js", line: 3, column: 9, detail }] }],
  [
    { issues: [{ ...issue("error"), filePath: "[project]/node_modules/x/i.js", source: undefined }] },
    { ok: false, diagnostics: [] },
  ],
  [{ error: "Turbopack project is not available." }, undefined],
])("Next.js's answer %#", (answer, wanted) => {
  const body = `event: message\ndata: ${JSON.stringify({ result: { content: [{ text: JSON.stringify(answer) }] } })}\n\n`;
  expect({ outcome: outcomeOf(body, new Places("/srv/app")) }).toMatchObject({ outcome: wanted });
});

test.each([
  ["vite", true],
  ["vite dev --port 3000", true],
  ["tsc && vite --host", true],
  ["vite build --watch", false],
  ["vite --mode x preview", false],
  ["vitest", false],
  ["vite & vitest", false],
  ["next dev", false],
])("whether the script %j is told of the agent", (dev, wanted) => {
  const dir = project({ "package.json": JSON.stringify({ scripts: { dev } }) });
  expect(servesVite(["npm", "run", "dev"], dir)).toBe(wanted);
});
