import * as v from "valibot";

export interface Tool<Context> {
  name: string;
  description: string;
  /** `read` changes nothing; `add` starts something; `change` can end or alter what is running. */
  effect: "read" | "add" | "change";
  schema: v.ObjectSchema<v.ObjectEntries, undefined>;
  /** Checks the arguments' values, and returns the reply's text blocks. */
  call(args: unknown, context: Context, signal: AbortSignal): Promise<string | string[]>;
}

export interface Prompt {
  name: string;
  description: string;
  arguments: { name: string; description: string; required: boolean }[];
  text(args: Record<string, string>): Promise<string>;
}

export interface Resource {
  uri: string;
  name: string;
  description?: string;
  mimeType: string;
}

export interface Resources {
  templates: (Omit<Resource, "uri"> & { uriTemplate: string })[];
  list(): Promise<Resource[]>;
  read(uri: string): Promise<{ mimeType: string; text: string }[]>;
  complete(uriTemplate: string, argument: string, prefix: string): Promise<string[]>;
  /** Calls `changed` whenever the list does, until `signal` aborts. Calling it again while it runs does nothing. */
  watch(changed: () => void, signal: AbortSignal): void;
}

export interface ServerDefinition<Context> {
  instructions?: string;
  context: Context;
  tools: Tool<Context>[];
  prompts?: Prompt[];
  resources?: Resources;
  /** Runs before each call of a tool or a prompt. `roots` asks the client for its folders. */
  beforeCall?(roots: () => Promise<string[]>): Promise<void>;
  /** The text of a failed tool call. */
  errorText(error: unknown): string;
  close(): Promise<void>;
}

/** Returns `defineTool` for tools that share a context. */
export function toolDefiner<Context>() {
  return <Entries extends v.ObjectEntries>(tool: {
    name: string;
    description: string;
    effect: Tool<Context>["effect"];
    input: Entries;
    handler(
      args: v.InferOutput<v.ObjectSchema<Entries, undefined>>,
      context: Context,
      signal: AbortSignal,
    ): Promise<string | string[]>;
  }): Tool<Context> => {
    const schema = v.object(tool.input);
    const { name, description, effect } = tool;
    return { name, description, effect, schema, call: (args, ...rest) => tool.handler(v.parse(schema, args), ...rest) };
  };
}
