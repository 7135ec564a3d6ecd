// An MCP client drives both servers, and prints each call with its reply.

import process from "node:process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { BINARY } from "../toolbox.ts";
import { expect, type Stage } from "./stage.ts";

type Call = (name: string, args: Record<string, unknown>) => Promise<Record<string, unknown>>;

async function connect({ dir, cleanups }: Stage, ...args: string[]): Promise<Call> {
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

async function answers(url: string): Promise<boolean> {
  return (await fetch(url).catch(() => undefined))?.ok === true;
}

export async function showServers(stage: Stage): Promise<void> {
  const { dir, cleanups, edit } = stage;
  const overseer = await connect(stage, "overseer", "--host", "auto");
  const server = await overseer("overseer_run", { cmd: ["npm", "run", "dev"], cwd: dir, wait_for: "Local:" });
  const stop = (): Promise<unknown> => overseer("overseer_dispose", { task: server.id });
  cleanups.unshift(stop);
  const url = Array.isArray(server.urls) ? String(server.urls[0]) : "The dev server";
  expect(await answers(url), `${url} answers.`);

  const watch = await connect(stage, "watch", "--", "npm", "run", "check");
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
