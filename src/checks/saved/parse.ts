// Reads the text of a file of saved checks. Whatever is wrong with it is named with its line and its column.

import * as v from "valibot";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  stripComments,
} from "#jsonc";
import { UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { Definition, SAVED_FILE, SAVED_VERSION, SavedChecks } from "./format.ts";

export interface Parsed extends SavedChecks {
  hasComments: boolean;
}

type Path = (string | number)[];

function faultAt(text: string, offset: number, cause: string): UserError {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return new UserError(`${SAVED_FILE}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${cause}.`);
}

/** The nearest place that the file has. */
function offsetOf(root: Node, path: Path): number {
  const node = findNodeAtLocation(root, path);
  if (!node) return offsetOf(root, path.slice(0, -1));
  return node.parent?.type === "property" ? node.parent.offset : node.offset;
}

/** JSON keeps only the last of two equal keys, and a reader may have seen only the first. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const keys = type === "object" ? children.flatMap((property) => property.children?.[0] ?? []) : [];
  const repeated = keys.find(({ value }, index) => keys.findIndex((key) => key.value === value) < index);
  return repeated ?? children.map(repeatedKey).find(Boolean);
}

const nameOf = (path: Path): string =>
  path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("")
    .slice(1) || "its content";

const isUnknownField = ({ expected }: v.BaseIssue<unknown>): boolean => expected === "never";

function causeOf(issue: v.BaseIssue<unknown>, path: Path): string {
  if (issue.type !== "strict_object") return `${nameOf(path)} ${issue.message}`;
  const fields = Object.keys((path.length > 1 ? Definition : SavedChecks).entries).join(", ");
  const key = String(path.at(-1));
  if (!isUnknownField(issue))
    return issue.input === undefined
      ? `${nameOf(path)} is missing`
      : `${nameOf(path)} must be an object with ${fields}`;
  if (key === "allow") return "a file cannot widen a check. Each user does that, with `overseer-mcp checks allow`";
  return `${quote(key)} is no field here. There are ${fields}`;
}

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const conflict = /^<{7} /m.exec(text);
  if (conflict) throw faultAt(text, conflict.index, "it has a merge conflict. Resolve that");
  const [first] = errors;
  if (first) {
    const cause = printParseErrorCode(first.error).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
    throw faultAt(text, first.offset, `it is not valid JSON (${cause.toLowerCase()})`);
  }
  if (!root) throw faultAt(text, 0, "it is empty. Delete it, and `overseer-mcp checks save` writes a new one");
  const repeated = repeatedKey(root);
  if (repeated) throw faultAt(text, repeated.offset, `${quote(repeated.value)} is given twice`);
  return root;
}

function checksIn(text: string): Parsed {
  const root = treeOf(text);
  const fault = (path: Path, cause: string): UserError => faultAt(text, offsetOf(root, path), cause);
  const json = getNodeValue(root);
  if (Number.isInteger(json?.version) && json.version > SAVED_VERSION)
    throw fault(["version"], "it is of a later release. Upgrade overseer-mcp");
  if (root.type !== "object") throw fault([], "its content must be an object with version and checks");
  const parsed = v.safeParse(SavedChecks, json);
  if (!parsed.success) {
    // A misspelt field also makes the right one missing, and says more.
    const issue = parsed.issues.find(isUnknownField) ?? parsed.issues[0];
    const path = issue.path?.map(({ key }) => key as string | number) ?? [];
    throw fault(path, causeOf(issue, path));
  }
  const names = parsed.output.checks.map(({ name }) => name);
  const twice = names.findIndex((name, index) => names.indexOf(name) < index);
  if (twice >= 0) throw fault(["checks", twice, "name"], `two checks are named ${names[twice]}`);
  return { ...parsed.output, hasComments: stripComments(text, " ") !== text };
}

export function parseSaved(text: string): Parsed {
  try {
    return checksIn(text);
  } catch (error) {
    // The parser recurses.
    throw error instanceof RangeError ? faultAt(text, 0, "it is nested too deeply") : error;
  }
}
