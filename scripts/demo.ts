// The first run: an MCP client drives both servers on a copy of example/, and prints each call with its reply.

import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { BINARY, ROOT } from "./toolbox.ts";

type Call = (name: string, args: Record<string, unknown>) => Promise<Record<string, unknown>>;

const dir = mkdtempSync(join(tmpdir(), "overseer-mcp-example-"));
const cleanups: (() => unknown)[] = [() => rmSync(dir, { recursive: true })];

async function connect(...args: string[]): Promise<Call> {
  const client = new Client({ name: "demo", version: "0" });
  const env = process.env.NVIM ? { NVIM: process.env.NVIM } : undefined;
  await client.connect(new StdioClientTransport({ command: BINARY, args, cwd: dir, env }));
  cleanups.unshift(() => client.close());
  console.log(`\n$ overseer-mcp ${args.join(" ")}`);
  return async (name, input) => {
    console.log(`→ ${name} ${JSON.stringify(input)}`);
    const { content, isError } = await client.callTool({ name, arguments: input });
    const text = Array.isArray(content) ? String(content[0]?.text) : "";
    if (isError) throw new Error(text);
    console.log(`← ${text}`);
    return JSON.parse(text);
  };
}

function edit(from: string, to: string): void {
  const path = join(dir, "src/main.ts");
  console.log(`\nEditing src/main.ts: ${from} becomes ${to}`);
  writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
}

function expect(condition: boolean, story: string): void {
  if (!condition) throw new Error(`Not true: ${story}`);
  console.log(`✓ ${story}`);
}

async function answers(url: string): Promise<boolean> {
  return (await fetch(url).catch(() => undefined))?.ok === true;
}

async function demo(): Promise<void> {
  cpSync(join(ROOT, "example"), dir, { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));

  const overseer = await connect("overseer", "--host", "auto");
  const server = await overseer("overseer_run", { cmd: ["npm", "run", "dev"], cwd: dir, wait_for: "Local:" });
  const stop = (): Promise<unknown> => overseer("overseer_dispose", { task: server.id });
  cleanups.unshift(stop);
  const url = Array.isArray(server.urls) ? String(server.urls[0]) : "The dev server";
  expect(await answers(url), `${url} answers.`);

  const watch = await connect("watch", "--", "npm", "run", "check");
  const verdict = async (): Promise<unknown> =>
    (await watch("await_build", { changed: ["src/main.ts"], format: "summary" })).ok;
  expect((await verdict()) === true, "The project type-checks.");
  edit("= 3", '= "three"');
  expect((await verdict()) === false, "The edit broke it, and the reply says where.");
  edit('= "three"', "= 3");
  expect((await verdict()) === true, "The fix passed.");

  console.log();
  cleanups.splice(cleanups.indexOf(stop), 1);
  await stop();
  expect(!(await answers(url)), "The dev server is gone. The watcher ends with its server.");
}

try {
  await demo();
} finally {
  for (const cleanup of cleanups) await cleanup();
}
