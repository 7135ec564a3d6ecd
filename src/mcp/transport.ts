import process from "node:process";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import * as protocol from "@modelcontextprotocol/sdk/types.js";
import { clip } from "../output/budget.ts";
import { Capture, MIB } from "../output/capture.ts";
import { NEWLINE } from "../output/journal.ts";

const { ErrorCode } = protocol;
const MAX_MESSAGE_BYTES = 10 * MIB;
const END_BYTES = 1024;
const TOO_LARGE = "The message is over 10 MiB, and the limit for a call's arguments is 1 MiB. Send less.";

// The members of a request, at the start and at the end of its text. Its params, which may have an id too, lie between.
const SCALAR = String.raw`\s*"\w+"\s*:\s*(?:-?\d+|"[^"\\]*")\s*`;
const BEFORE_PARAMS = new RegExp(String.raw`^\s*\{((?:${SCALAR},)*)`);
const AFTER_PARAMS = new RegExp(String.raw`((?:,${SCALAR})*)\}\s*$`);

// The SDK takes the ids 0 and "" for no id, and would not cancel those requests.
const ALIASES: [given: protocol.RequestId, alias: protocol.RequestId][] = [
  [0, "\0zero"],
  ["", "\0empty"],
];
const toAlias = <T>(id: T) => ALIASES.find(([given]) => given === id)?.[1] ?? id;
const fromAlias = <T>(id: T) => ALIASES.find(([, alias]) => alias === id)?.[0] ?? id;

// The SDK answers bad params of most methods with "internal error".
const PARAMS = new Map<
  string,
  { safeParse(value: unknown): { error?: { issues: { path: PropertyKey[]; message: string }[] } } }
>([
  ["initialize", protocol.InitializeRequestSchema],
  ["tools/list", protocol.ListToolsRequestSchema],
  ["tools/call", protocol.CallToolRequestSchema],
  ["prompts/list", protocol.ListPromptsRequestSchema],
  ["prompts/get", protocol.GetPromptRequestSchema],
  ["resources/list", protocol.ListResourcesRequestSchema],
  ["resources/templates/list", protocol.ListResourceTemplatesRequestSchema],
  ["resources/read", protocol.ReadResourceRequestSchema],
  ["completion/complete", protocol.CompleteRequestSchema],
]);

/** JSON-RPC on stdio. The SDK's own transport ends the server on a large message, and is silent on a bad one. */
export class StdioTransport implements Transport {
  readonly #line = new Capture(MAX_MESSAGE_BYTES, END_BYTES);
  readonly #toolError: (message: string) => protocol.CallToolResult;
  onmessage?: Transport["onmessage"];
  onclose?: () => void;

  constructor(toolError: (message: string) => protocol.CallToolResult) {
    this.#toolError = toolError;
  }

  async start(): Promise<void> {
    process.stdin.on("data", (data: Buffer) => {
      let start = 0;
      for (let end = data.indexOf(NEWLINE); end >= 0; start = end + 1, end = data.indexOf(NEWLINE, start)) {
        this.#line.append(data.subarray(start, end));
        const text = this.#line.text();
        if (this.#line.size > MAX_MESSAGE_BYTES) this.#refuse(text);
        else if (text.trim() !== "") this.#receive(text);
        this.#line.clear();
      }
      this.#line.append(data.subarray(start));
    });
  }

  send(message: protocol.JSONRPCMessage): Promise<void> {
    return this.#write("id" in message ? { ...message, id: fromAlias(message.id) } : message);
  }

  async close(): Promise<void> {
    this.onclose?.();
  }

  #write(message: object): Promise<void> {
    return new Promise((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  #fail(id: unknown, code: number, message: string): void {
    const known = typeof id === "string" || typeof id === "number";
    void this.#write({ jsonrpc: "2.0", id: known ? id : null, error: { code, message: clip(message, 1000) } });
  }

  #refuse(text: string): void {
    const before = BEFORE_PARAMS.exec(text.slice(0, END_BYTES))?.[1] ?? "";
    const after = AFTER_PARAMS.exec(text.slice(-END_BYTES))?.[1] ?? "";
    const { id, method } = parse(`{${before}"params":null${after}}`) ?? {};
    if (method === "tools/call" && id !== undefined)
      void this.#write({ jsonrpc: "2.0", id, result: this.#toolError(TOO_LARGE) });
    else this.#fail(id, ErrorCode.InvalidRequest, TOO_LARGE);
  }

  #receive(text: string): void {
    const given = parse(text);
    const message = protocol.JSONRPCMessageSchema.safeParse(given).data;
    const issue = PARAMS.get(String(given?.method))?.safeParse(given).error?.issues[0];
    if (given === undefined) this.#fail(null, ErrorCode.ParseError, "Parse error: the line is not JSON.");
    else if (!message) this.#fail(given?.id, ErrorCode.InvalidRequest, "Invalid request: it is not JSON-RPC 2.0.");
    else if (issue && "id" in message) {
      this.#fail(message.id, ErrorCode.InvalidParams, `Invalid params: ${issue.path.join(".")}: ${issue.message}`);
    } else this.onmessage?.(withAlias(message));
  }
}

function parse(text: string): { id?: unknown; method?: unknown } | null | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function withAlias(message: protocol.JSONRPCMessage): protocol.JSONRPCMessage {
  if (!("method" in message)) return message;
  if ("id" in message) return { ...message, id: toAlias(message.id) };
  if (message.method !== "notifications/cancelled") return message;
  return { ...message, params: { ...message.params, requestId: toAlias(message.params?.requestId) } };
}
