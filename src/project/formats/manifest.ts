// A bundler cannot follow the package's main file, nor Deno its modules, so package.json gives each its own.

import { parse as parseToml, TomlError } from "smol-toml";
import * as v from "valibot";
import { parseDocument } from "yaml";
import { type ParseError, parse as parseJsonc, printParseErrorCode } from "#jsonc";

/** A parser's own message may quote the file, and ours reach a model. So they give only a cause and a line. */
function syntaxError(format: string, cause: string, line: number): Error {
  return new Error(
    `it is not valid ${format} (${cause.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase()}, line ${line})`,
  );
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

function json(text: string, loose: boolean): unknown {
  const errors: ParseError[] = [];
  const options = { disallowComments: !loose, allowTrailingComma: loose, allowEmptyContent: loose };
  const value: unknown = parseJsonc(text, errors, options);
  const [first] = errors;
  if (first) throw syntaxError("JSON", printParseErrorCode(first.error), lineAt(text, first.offset));
  return value === undefined ? {} : value;
}

const PARSERS = {
  json: (text: string): unknown => json(text, false),
  jsonc: (text: string): unknown => json(text, true),
  toml(text: string): unknown {
    try {
      return parseToml(text, { integersAsBigInt: "asNeeded" });
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      throw syntaxError("TOML", /: (.*)/.exec(error.message)?.[1] ?? "", error.line);
    }
  },
  yaml(text: string): unknown {
    const document = parseDocument(text);
    const [first] = document.errors;
    if (first) throw syntaxError("YAML", first.code, lineAt(text, first.pos[0]));
    return document.toJS() ?? {};
  },
};

export type Format = keyof typeof PARSERS;

export function parseManifest<T>(text: string, format: Format, schema: v.GenericSchema<unknown, T>): T {
  const result = v.safeParse(schema, PARSERS[format](text));
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new Error(`${v.getDotPath(issue) ?? "its content"} should be of type ${issue.expected}`);
}

/** A table of which only the keys matter, or whose values are looked at one by one. */
export const Table = v.optional(v.record(v.string(), v.unknown()));
export const Texts = v.optional(v.array(v.string()));
