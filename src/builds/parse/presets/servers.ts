// Dev servers.

import * as formats from "../../../diagnostics/formats.ts";
import { TSC_START } from "./javascript.ts";
import type { Preset } from "./preset.ts";

const NEST_STARTED = /Nest (?:application|microservice) successfully started/;
const TEMPLATES = /\/(?:templates|static)\/.*(?<!\.py)$|\.(?:html?|jinja2?|j2)$/;

export const SERVERS: Record<string, Preset> = {
  "vite-dev": {
    kind: "server",
    signature: /^ +(?:ROLLDOWN-)?VITE v\d|\[vite\] (?:\(\w+\) )?(?:hmr update|page reload) /,
    onRequest: true,
    config: /^(?:vite\.config\.[cm]?[jt]s|\.env(?:\.development)?(?:\.local)?)$/,
    // That it is ready says nothing of any file. A restart shows that its configuration loads.
    pass: /\[vite\] server restarted/,
    // Version 8 only warns of a page that is cut off.
    fail: /\[vite\] (?:\(\w+\) )?(?:(?:Internal server|Pre-transform) error|server restart failed)|parse5 error code eof-/,
    runtime: /\[vite\] (?:\(\w+\) )?\[(?:Unhandled |console\.)/,
    // It goes on with its old configuration.
    jammed: { from: /\[vite\] server restart failed/, until: /\[vite\] server restarted/ },
  },
  "vite-checker": {
    beside: "vite-dev",
    end: /^\[(?:TypeScript|vue-tsc)\] Found \d+ errors?/,
    startless: "any",
    fail: /^\[(?:TypeScript|vue-tsc)\] Found [1-9]/,
    pass: /^\[(?:TypeScript|vue-tsc)\] Found 0 /,
  },
  next: {
    kind: "server",
    signature: /^ *▲ Next\.js \d/,
    onRequest: true,
    major: /^ *▲ Next\.js (\d+)/,
    config: /^next\.config\.[cm]?[jt]s$/,
    // An error of compilation begins with its file.
    runtime: /^(?: ?⨯|\[browser\]) (?!\.\/|Uncaught (?:Error: \.\/|Module))/,
    // It says "Compiled" of a broken page too, until that is requested.
    pass: /^ ?✓ (?:Compiled|Ready) /,
    served: /^ GET \/(?!api\/|_next\/)\S* 2\d\d in /,
  },
  nest: {
    kind: "server",
    wraps: true,
    replaces: "tsc",
    signature: /^> (?:\S+ )?nest start|LOG \[NestFactory\] Starting Nest /,
    program: /\bnest(?:\.js)? start/,
    start: TSC_START,
    end: new RegExp(`Found [1-9]\\d{0,8} errors?\\. Watching for file changes|${NEST_STARTED.source}`),
    fail: /Found [1-9]\d{0,8} errors?\. Watching/,
    pass: NEST_STARTED,
    restarts: true,
    formats: formats.typescript,
  },
  tsx: {
    kind: "server",
    wraps: true,
    restarts: true,
    program: /\btsx\b.* (?:--)?watch\b/,
    command: /^\S*\btsx watch /,
    start: /\[tsx\] \w{1,10} in .{1,500} (?:Rerunning|Restarting)\.\.\./,
    startless: "first",
  },
  uvicorn: {
    kind: "server",
    wraps: true,
    signature: /^INFO: +Will watch for changes in these directories/,
    program: /\b(?:uvicorn|fastapi)\b/,
    start: /^WARNING: +\w+ detected (?:file )?changes? in .{1,2000}Reloading\.\.\./,
    end: /^INFO: +Application startup complete\./,
    startless: "first",
    pass: /^INFO: +Application startup complete\./,
  },
  flask: {
    kind: "server",
    wraps: true,
    signature: /^ \* (?:Debug mode: on|Restarting with )/,
    start: /^ \* Detected change in /,
    // It says this after a crash too, which the general rules see.
    end: /^ \* Debugger is active!/,
    steps: true,
    rereads: TEMPLATES,
    startless: "first",
    pass: /^ \* Debugger is active!/,
  },
  django: {
    kind: "server",
    wraps: true,
    signature: /^Watching for file changes with \w+Reloader/,
    program: /\brunserver\b/,
    start: / changed, reloading\.\r?$/,
    end: /^Quit the server with /,
    rereads: TEMPLATES,
    startless: "first",
    pass: /^Quit the server with /,
  },
};
