import "./zod-settings.ts";
import process from "node:process";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import * as protocol from "@modelcontextprotocol/sdk/types.js";
import { explain, hasCode, UserError } from "../errors.ts";
import { clip, quote } from "../output/budget.ts";
import { Bell, Scope } from "../scope.ts";
import { VERSION } from "../version.ts";
import { argumentError, inputSchema, normalise } from "./arguments.ts";
import type { Prompt, Resources, ServerDefinition, Tool } from "./definitions.ts";
import { rootsOf } from "./roots.ts";
import { StdioTransport } from "./transport.ts";

const PROGRESS_MS = 1000;
const LAST_CALLS_MS = 300;
const RESOURCE_PAGE = 500;
const RESOURCE_NOT_FOUND = -32002;
const MAX_ERROR = 8000;
const NOTHING: Record<string, protocol.Result> = {
  "tools/list": { tools: [] },
  "prompts/list": { prompts: [] },
  "resources/list": { resources: [] },
  "resources/templates/list": { resourceTemplates: [] },
};

// The SDK would set up Ajv at each start, only to check answers to questions that this server never asks.
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error("This server elicits nothing.");
  },
};

const ANNOTATIONS: Record<Tool<unknown>["effect"], protocol.ToolAnnotations> = {
  read: { readOnlyHint: true },
  add: { readOnlyHint: false },
  change: { readOnlyHint: false, destructiveHint: true },
};

/** The SDK's own McpError puts its code in front of the message, and the client's SDK then does so again. */
function protocolError(code: number, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** The error boundary of prompts and resources, which have no `isError`. */
async function orProtocolError<T>(step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    const invalid = hasCode(error, "INVALID_ARGUMENT")
      ? protocol.ErrorCode.InvalidParams
      : protocol.ErrorCode.InternalError;
    throw protocolError(hasCode(error, "NOT_FOUND") ? RESOURCE_NOT_FOUND : invalid, clip(explain(error), MAX_ERROR));
  }
}

function toolResult(texts: string[], client: string | undefined): protocol.CallToolResult {
  // Gemini CLI makes structured content of a JSON text where there is none, and then refuses a list.
  const needsObject = client === "gemini-cli-mcp-client" && texts[0]?.startsWith("[");
  return { content: texts.map((text) => ({ type: "text", text })), ...(needsObject && { structuredContent: {} }) };
}

function toolError(text: string): protocol.CallToolResult {
  return { isError: true, content: [{ type: "text", text }] };
}

function serveTools<Context>(
  server: Server,
  definition: ServerDefinition<Context>,
  prepare: () => Promise<void> | undefined,
  onCall: (delta: number) => void,
): void {
  const tools = new Map(definition.tools.map((tool) => [tool.name, { tool, schema: inputSchema(tool) }]));
  server.setRequestHandler(protocol.ListToolsRequestSchema, () => ({
    tools: [...tools.values()].map(({ tool: { name, description, effect }, schema }) => ({
      name,
      description,
      inputSchema: schema,
      annotations: ANNOTATIONS[effect],
    })),
  }));
  server.setRequestHandler(protocol.CallToolRequestSchema, async ({ params }, extra) => {
    const entry = tools.get(params.name);
    if (!entry) {
      const message = `There is no tool ${quote(params.name)}. The tools are ${[...tools.keys()].join(", ")}.`;
      throw protocolError(protocol.ErrorCode.InvalidParams, message);
    }
    const scope = new Scope(extra.signal);
    const progressToken = params._meta?.progressToken;
    const report = (progress: number): void => {
      if (progressToken === undefined) return;
      scope.after(progress === 1 ? PROGRESS_MS / 2 : PROGRESS_MS, () => {
        const update = { progressToken, progress, message: "Still waiting" };
        extra.sendNotification({ method: "notifications/progress", params: update }).catch(() => {});
        report(progress + 1);
      });
    };
    report(1);
    onCall(1);
    try {
      await prepare();
      const reply = await entry.tool.call(
        normalise(params.arguments ?? {}, entry.schema),
        definition.context,
        scope.signal,
      );
      return toolResult([reply].flat(), server.getClientVersion()?.name);
    } catch (error) {
      return toolError(definition.errorText(argumentError(error)));
    } finally {
      scope.close();
      onCall(-1);
    }
  });
}

function servePrompts(server: Server, prompts: Prompt[], prepare: () => Promise<void> | undefined): void {
  server.setRequestHandler(protocol.ListPromptsRequestSchema, () => ({
    prompts: prompts.map(({ text: _text, ...listed }) => listed),
  }));
  server.setRequestHandler(protocol.GetPromptRequestSchema, ({ params: { name, arguments: args = {} } }) =>
    orProtocolError(async () => {
      const prompt = prompts.find((candidate) => candidate.name === name);
      if (!prompt) throw new UserError(`There is no prompt ${quote(name)}.`);
      const missing = prompt.arguments.find((argument) => argument.required && !args[argument.name]?.trim());
      if (missing) throw new UserError(`The argument ${missing.name} is missing. ${missing.description}`);
      await prepare();
      return { messages: [{ role: "user", content: { type: "text", text: await prompt.text(args) } }] };
    }),
  );
}

function serveResources(server: Server, resources: Resources, prompts: Prompt[] = []): void {
  server.setRequestHandler(protocol.ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: resources.templates,
  }));
  server.setRequestHandler(protocol.ListResourcesRequestSchema, ({ params }) =>
    orProtocolError(async () => {
      if (!/^\d*$/.test(params?.cursor ?? "")) throw new UserError("That cursor is not one that this server gave.");
      const all = await resources.list();
      const end = (Number(params?.cursor) || 0) + RESOURCE_PAGE;
      return { resources: all.slice(end - RESOURCE_PAGE, end), nextCursor: end < all.length ? String(end) : undefined };
    }),
  );
  server.setRequestHandler(protocol.ReadResourceRequestSchema, ({ params: { uri } }) =>
    orProtocolError(async () => ({ contents: (await resources.read(uri)).map((content) => ({ uri, ...content })) })),
  );
  server.setRequestHandler(protocol.CompleteRequestSchema, ({ params: { ref, argument } }) =>
    orProtocolError(async () => {
      const known = ref.type === "ref/prompt" ? prompts.some(({ name }) => name === ref.name) : true;
      if (!known) throw new UserError("There is no such prompt.");
      const values =
        ref.type === "ref/resource" ? await resources.complete(ref.uri, argument.name, argument.value) : [];
      return { completion: { values: values.slice(0, 100), total: values.length, hasMore: values.length > 100 } };
    }),
  );
}

/** Serves a definition on stdio, or nothing at all without one. Resolves after the shutdown. */
export async function serve<Context>(definition: ServerDefinition<Context> | undefined): Promise<void> {
  const { instructions, prompts, resources } = definition ?? {};
  const capabilities: protocol.ServerCapabilities = {
    ...(definition && { tools: {} }),
    ...(prompts && { prompts: {} }),
    ...(resources && { resources: { listChanged: true }, completions: {} }),
  };
  const server = new Server(
    { name: "overseer-mcp", version: VERSION },
    { capabilities, instructions, jsonSchemaValidator: NO_VALIDATOR },
  );
  const life = new Scope();
  const idle = new Bell();
  let calls = 0;
  const watchResources = (): void =>
    resources?.watch(() => void server.sendResourceListChanged().catch(() => {}), life.signal);
  server.oninitialized = watchResources;
  const roots = rootsOf(server);
  const prepare = (): Promise<void> | undefined => definition?.beforeCall?.(roots);
  if (prompts) servePrompts(server, prompts, prepare);
  if (resources) serveResources(server, resources, prompts);
  if (definition) {
    serveTools(server, definition, prepare, (delta) => {
      calls += delta;
      if (delta > 0) watchResources();
      else if (calls === 0) idle.ring();
    });
  }
  // Some clients list what a server has not offered, and take an error for a failure of the server.
  server.fallbackRequestHandler = async ({ method }) => {
    if (!NOTHING[method]) throw protocolError(protocol.ErrorCode.MethodNotFound, "Method not found");
    return NOTHING[method];
  };
  const ended = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
    process.stdin.on("end", resolve).on("error", () => resolve());
    process.stdout.on("error", () => resolve());
    server.onclose = resolve;
  });
  await server.connect(
    new StdioTransport((message) => toolError(definition?.errorText(new UserError(message)) ?? message)),
  );
  await ended;
  // A script that pipes its requests in closes the input before it has the replies.
  await new Promise((resolve) => setTimeout(resolve, 0));
  if (calls > 0) await idle.next(life.signal, LAST_CALLS_MS);
  life.close();
  await definition?.close();
}
