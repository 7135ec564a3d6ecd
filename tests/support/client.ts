import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { BINARY } from "../../scripts/toolbox.ts";
import { defer, type Env } from "./system.ts";

type Args = Record<string, unknown>;

export interface ConnectOptions {
  env?: Env;
  cwd?: string;
  /** What comes before the arguments. */
  command?: string[];
  /** What the client calls itself. */
  name?: string;
  /** Its folders, when the server asks for them. */
  roots?: () => Promise<string[]>;
}

export type Connection = Awaited<ReturnType<typeof connect>>;

/** A real MCP client on the compiled binary. */
export async function connect(
  args: string[],
  { env, cwd, command = [BINARY], name = "tests", roots }: ConnectOptions = {},
) {
  const transport = new StdioClientTransport({
    command: command[0] ?? "",
    args: [...command.slice(1), ...args],
    cwd,
    env: { ...process.env, ...env } as Record<string, string>,
    stderr: "pipe",
  });
  const log = { stderr: "" };
  transport.stderr?.on("data", (data) => {
    log.stderr += data;
  });
  const client = new Client({ name, version: "0" }, { capabilities: roots ? { roots: {} } : {} });
  if (roots) {
    client.setRequestHandler(ListRootsRequestSchema, async () => ({
      roots: (await roots()).map((folder) => ({ uri: pathToFileURL(folder).href })),
    }));
  }
  await client.connect(transport);
  defer(() => client.close());

  const raw = async (name: string, input: Args = {}, options?: RequestOptions) => {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 130_000, ...options });
    return { isError: result.isError === true, blocks: (result.content as { text: string }[]).map(({ text }) => text) };
  };
  const expecting = (isError: boolean) => async (name: string, input?: Args, options?: RequestOptions) => {
    const result = await raw(name, input, options);
    const text = result.blocks[0] ?? "";
    if (result.isError !== isError) throw new Error(`${name} ${isError ? "did not fail" : "failed"}: ${text}`);
    return text;
  };
  const call = expecting(false);
  const json = async (name: string, input?: Args) => JSON.parse(await call(name, input));
  return {
    client,
    pid: transport.pid ?? 0,
    log,
    raw,
    call,
    json,
    fail: expecting(true),
    /** Runs a shell script as a task. */
    sh: (script: string, input: Args = {}) => json("overseer_run", { cmd: ["sh", "-c", script], ...input }),
    /** `overseer_tail`, with the status line taken apart. */
    async tail(input: Args = {}, tool = "overseer_tail") {
      const text = await call(tool, input);
      const [head = "", ...lines] = text.split("\n");
      const fields = [...head.matchAll(/(\w+)=("(?:\\.|[^"])*"|\S+)/g)].map(([, key, value = ""]) => [
        key,
        /^["\d]/.test(value) ? JSON.parse(value) : value,
      ]);
      return { ...Object.fromEntries(fields), head, lines, bytes: Buffer.byteLength(text) };
    },
  };
}
