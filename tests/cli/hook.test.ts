import { expect, test } from "bun:test";
import { endlessCommand } from "../../src/shell/script.ts";
import { cli } from "../support/system.ts";

const call = (command, tool_name = "Bash") =>
  JSON.stringify({ hook_event_name: "PreToolUse", tool_name, tool_input: { command } });
const hook = (input, NVIM = "/an/editor") => cli(["hook"], { input, env: { NVIM, PATH: "" } });

test.each([
  "npm run dev",
  "cd web && pnpm dev",
  "npx tsc --watch",
  "npx vitest watch",
  "npx vitest --watch",
  "esbuild a.js --watch=forever",
  "PORT=3000 yarn dev 2>&1 | tee log",
  "npm run dev &",
  "(cd web; npm --prefix app run dev -- --port 1)",
  "./node_modules/.bin/jest --watchAll",
  "npx -y vite@latest",
  "python3 -m http.server 8000",
  "turbo dev",
  "pnpm turbo run dev --filter web",
  "npx nx serve web",
  "npx nest start --watch",
  "uv run uvicorn main:app --reload",
  "python -m flask --app api run",
  "redis-server --port 7000",
  "docker compose -f dev.yml up --build",
  "bundle exec rails s",
  "echo start\nbun --watch app.ts",
])("%p is blocked", (command) => {
  expect(endlessCommand(command)).toBeDefined();
});

test.each([
  "vitest run",
  "npx vitest",
  "esbuild a.js --watch",
  "npx vitest --run",
  "jest --watchAll=false",
  "tsc --watch false",
  "CI=1 npx vitest --watch",
  'git commit -m "fix npm run dev"',
  "echo 'npx tsc --watch'",
  "cat vitest.config.ts watch.log",
  "npm install -D vitest nodemon",
  "npm run dev:build",
  "npx vite build",
  "turbo build",
  "turbo run dev --dry=json",
  "nest build",
  "redis-server --daemonize yes",
  "docker compose up -d db",
  "docker compose up --exit-code-from tests",
  "uv run pytest",
  "npx vite --version",
  "node script.js --watch",
  "timeout 5 npm run dev",
  "npm run dev | head -5",
  "npm run dev & sleep 3; kill $!",
  "cat <<EOF\nnpm run dev\nEOF",
  "ls # npm run dev",
  "npx vitest --watch $MODE",
  "npm run dev 'unclosed",
])("%p passes", (command) => {
  expect(endlessCommand(command)).toBeUndefined();
});

test("a command of over 1,000 arguments passes, since each wrapper in it would copy them", () => {
  const isBlocked = (wrappers) => endlessCommand(`${"npx ".repeat(wrappers)}vite`) !== undefined;
  expect([isBlocked(1000), isBlocked(1001)]).toEqual([true, false]);
});

test("a block is exit code 2, and points to overseer_run", async () => {
  const blocked = { code: 2, stdout: expect.any(String), stderr: expect.stringMatching(/^"pnpm dev" .*overseer_run/) };
  const reply = await hook(call("cd web && pnpm dev"));
  expect(reply).toEqual(blocked);
  expect(JSON.parse(reply.stdout)).toEqual({
    permissionDecision: "deny",
    permissionDecisionReason: reply.stderr.trim(),
  });
  expect(await hook(`\ufeff${call("pnpm dev")}\r\n`)).toEqual(blocked);
});

test("Gemini CLI gets the refusal in its own form, without which it runs the command", async () => {
  const input = { hook_event_name: "BeforeTool", tool_name: "run_shell_command", tool_input: { command: "vite" } };
  const { stdout, stderr } = await hook(JSON.stringify(input));
  expect(JSON.parse(stdout)).toEqual({ decision: "deny", reason: stderr.trim() });
});

test.each([
  ["a short command", call("ls")],
  ["outside Neovim", call("npm run dev"), ""],
  ["another tool", call("npm run dev", "Write")],
  ["input that names no event", JSON.stringify({ tool_name: "Bash", tool_input: { command: "npm run dev" } })],
  ["no input", ""],
  ["input that is not JSON", "npm run dev"],
  ["a command that is not text", call(["npm", "run", "dev"])],
])("%s passes in silence", async (...[, input, address]) => {
  expect(await hook(input, address)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("with --host it blocks outside Neovim too", async () => {
  expect((await cli(["hook", "--host", "nvim,shared"], { input: call("turbo dev") })).code).toBe(2);
});
