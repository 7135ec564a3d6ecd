import { expect, test } from "bun:test";
import { project } from "../support/system.ts";
import { standingAfter } from "../support/transcript.ts";

const START = "[nodemon] starting `node app.js`";
const UP = "listening on 3000";
const thrown = (message, line) => `${message}\n    at main (/srv/app/app.js:${line}:5)`;
const redis = (port) => thrown(`Error: connect ECONNREFUSED 127.0.0.1:${port}`, 1);
const CRASH = `${thrown("Error: boom", 7)}\nNode.js v20.1.0\n[nodemon] app crashed - waiting for file changes`;
const USUAL = { ok: true, note: expect.stringContaining("logs an error as it starts") };
const failsAt = (...places) => ({ ok: false, places });

test.each([
  ["an error before it is up", [START, redis(1), UP], USUAL],
  ["an error just after", [START, UP, 300, redis(1)], USUAL],
  ["the same at each start", [START, redis(1), UP, 9000, START, redis(2), UP], USUAL],
  ["and as it tries again", [START, redis(1), UP, 9000, redis(1)], { ok: true }],
  ["one that the first start lacked", [START, UP, 9000, START, redis(1), UP], failsAt("app.js:1")],
  ["a usual one beside a crash", [START, redis(1), UP, 9000, START, redis(1), CRASH], failsAt("app.js:7")],
  ["a first start that crashes teaches nothing", [START, CRASH, 9000, START, CRASH], failsAt("app.js:7")],
  ["an error, and it never comes up", [START, redis(1)], failsAt("app.js:1")],
  ["a fault in the code, though it is caught", [START, thrown("TypeError: no", 4), UP], failsAt("app.js:4")],
  ["a count of failed jobs", [START, "sync: 2 failed", UP, 9000, "sync: 3 failed"], { ok: true }],
  ["an error once it is up", [START, redis(1), UP, 9000, thrown("Error: no", 4)], failsAt("app.js:4")],
  [
    "two of them",
    [START, UP, 9000, thrown("Error: a", 4), 3000, thrown("Error: b", 5)],
    failsAt("app.js:4", "app.js:5"),
  ],
  ["and a restart", [START, UP, 9000, thrown("Error: no", 4), 3000, START, UP], { ok: true }],
  ["a crash once it is up", [START, UP, 9000, CRASH], failsAt("app.js:7")],
])("under nodemon: %s", (_, steps, wanted) => {
  expect(standingAfter("nodemon", steps)).toMatchObject(wanted);
});

const FLASK = " * Debug mode: on\n * Restarting with stat\n * Debugger is active!";
const answered = (path, status) => `127.0.0.1 - - [27/Dec/2026 12:00:00] "GET ${path} HTTP/1.1" ${status} -`;
const traceback = (line) =>
  `Traceback (most recent call last):\n  File "/srv/app/app.py", line ${line}, in index\n    1/0\nZeroDivisionError: division by zero`;
const failed = (path, line) => `${answered(path, 500)}\n${traceback(line)}`;

test.each([
  ["an error at its start", ["[2026-12-27 12:00:00,1] ERROR in app: no DSN", FLASK], USUAL],
  ["a request that fails at once", [FLASK, 300, failed("/a", 3)], failsAt("app.py:3")],
  ["and is answered well later", [FLASK, 3000, failed("/a", 3), 3000, answered("/a", 200)], { ok: true }],
  ["but only another is", [FLASK, 3000, failed("/a", 3), 3000, answered("/b", 200)], failsAt("app.py:3")],
  [
    "one of two is",
    [FLASK, 3000, failed("/a", 3), 3000, failed("/b", 8), 3000, answered("/b", 200)],
    failsAt("app.py:3"),
  ],
  [
    "and then fails again",
    [FLASK, 3000, failed("/a", 3), 3000, answered("/a", 200), 200, failed("/a", 4)],
    failsAt("app.py:4"),
  ],
])("under Flask: %s", (_, steps, wanted) => {
  expect(standingAfter("flask run --debug", steps)).toMatchObject(wanted);
});

const VITE = "  VITE v5.2.14  ready in 584 ms\n  ➜  Local:   http://localhost:4312/";
const NEXT = "▲ Next.js 16.5.3 (Turbopack)\n✓ Ready in 5ms";
const fromBrowser = (text) => `12:20:09 PM [vite] (client) [Unhandled error] ${text}`;

test.each([
  [
    "an unknown server that logs an error, and comes up",
    [redis(1), UP],
    { ok: null, note: expect.stringContaining("logged") },
  ],
  ["an idle Vite", [VITE], { ok: null, state: "settled" }],
  [
    "an error in Vite's browser",
    [VITE, 9000, fromBrowser("TypeError: no\n > run src/n.ts:2:18")],
    failsAt("src/n.ts:2"),
  ],
  [
    "an export that Vite's browser misses",
    [
      VITE,
      9000,
      fromBrowser("SyntaxError: The requested module '/src/n.ts?t=1798371286932' does not provide an export named 'n'"),
    ],
    failsAt("src/n.ts:1"),
  ],
  [
    "an error in Next.js's browser",
    [NEXT, 9000, " GET / 200 in 5ms\n[browser] Uncaught Error: no\n    at P (app/page.js:4:20)"],
    failsAt("app/page.js:4"),
  ],
  ["webpack's cache", [NEXT, 9000, "<w> [webpack.cache] Caching failed for pack: Error: ENOENT"], { ok: null }],
])("%s", (_, steps, wanted) => {
  expect(standingAfter("npm run dev", steps, project({ "src/n.ts": "" }))).toMatchObject(wanted);
});
