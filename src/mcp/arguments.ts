import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { UserError } from "../errors.ts";
import { clip, listSome, quote } from "../output/budget.ts";
import type { Tool } from "./definitions.ts";

export interface InputSchema {
  type: "object";
  properties: Record<string, JsonSchema>;
  required?: string[];
  [key: string]: unknown;
}

const MAX_ARGUMENT_BYTES = 1024 * 1024;

/** A tool's arguments as JSON Schema, in the plain form that every client accepts. */
export function inputSchema({ schema }: Pick<Tool<unknown>, "schema">): InputSchema {
  const converted = toJsonSchema(schema, { ignoreActions: ["check"] });
  const properties: Record<string, JsonSchema> = {};
  for (const [name, property] of Object.entries(converted.properties ?? {})) {
    if (typeof property !== "object") continue;
    const { propertyNames: _names, additionalProperties, ...plain } = property;
    const values = typeof additionalProperties === "object" && additionalProperties.type;
    properties[name] = values ? { ...plain, additionalProperties } : plain;
  }
  return { type: "object", properties, ...(converted.required?.length ? { required: converted.required } : {}) };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Undoes what clients do to values. Undefined means left out. */
function coerce(given: unknown, schema: JsonSchema): unknown {
  if (schema.type === "string") {
    if (typeof given === "number" || typeof given === "boolean") return String(given);
    const wanted = typeof given === "string" ? given.trim().toLowerCase() : undefined;
    return schema.enum?.find((option) => String(option).toLowerCase() === wanted) ?? given ?? undefined;
  }
  const value = typeof given === "string" ? parseJson(schema.type === "boolean" ? given.toLowerCase() : given) : given;
  if (value === null || value === "") return undefined;
  const toText = (item: unknown): unknown => coerce(item, { type: "string" });
  if (schema.type === "array") {
    const { items } = schema;
    if (typeof items === "object" && !Array.isArray(items) && items.properties) return coerceObjects(value, items);
    if (Array.isArray(value)) return value.map(toText);
    return typeof given === "string" && !given.trimStart().startsWith("[") ? [given] : value;
  }
  if (!schema.additionalProperties || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, toText(item)]])),
  );
}

/** A list of objects, or one by itself. Each has its fields treated as arguments are. */
function coerceObjects(value: unknown, schema: JsonSchema): unknown {
  return [value].flat().map((given) => {
    const item = typeof given === "string" ? parseJson(given) : given;
    const isObject = typeof item === "object" && item !== null && !Array.isArray(item);
    return isObject ? normalise({ ...item }, schema as InputSchema) : item;
  });
}

/** Arguments as the tool's schema wants them. */
export function normalise(given: Record<string, unknown>, schema: InputSchema): Record<string, unknown> {
  const { properties, required = [] } = schema;
  const unknown = Object.keys(given).filter((name) => !Object.hasOwn(properties, name));
  if (unknown.length > 0) {
    const valid = Object.keys(properties).join(", ") || "none";
    throw new UserError(`Unknown argument ${listSome(unknown.map(quote), 5)}. The valid arguments are: ${valid}.`);
  }
  if (JSON.stringify(given).length > MAX_ARGUMENT_BYTES)
    throw new UserError("The arguments are over 1 MiB. Send less.");
  const args: Record<string, unknown> = {};
  for (const [name, property] of Object.entries(properties)) {
    const value = coerce(given[name], property);
    if (value === undefined && required.includes(name)) {
      throw new UserError(`The argument ${name} is missing. ${property.description}`);
    }
    if (property.type === "object" && Array.isArray(value) && value.length > 0) {
      throw new UserError(`Invalid argument: ${name} must be an object, not an array.`);
    }
    if (value !== undefined && (value !== "" || required.includes(name))) args[name] = value;
  }
  return args;
}

/** Turns valibot's complaint about a tool's arguments into a user's error, and leaves other errors alone. */
export function argumentError(error: unknown): unknown {
  if (!v.isValiError(error)) return error;
  const [issue] = error.issues;
  const problem = issue.message.startsWith("must") ? issue.message : `must be ${issue.expected}`;
  return new UserError(
    `Invalid argument: ${clip(v.getDotPath(issue) ?? "", 100)} ${problem}, not ${clip(issue.received, 100)}.`,
  );
}
