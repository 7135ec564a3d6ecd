import { distance } from "fastest-levenshtein";
import { UserError } from "../errors.ts";
import { clip, listSome, quote } from "../output/budget.ts";
import { asTemplate, commandOf, readDeclared, withRunning } from "./declared.ts";
import type { Catalogue, Launch, Param, TaskHost, Template } from "./host.ts";
import { nameHas } from "./select.ts";

const SUGGESTIONS = 5;

/** A sentence on the providers that overseer gave up on, if there are any. */
function timeoutNotice({ providers }: Catalogue): string | undefined {
  const late = providers.filter((provider) => provider.timedOut).map((provider) => quote(provider.name));
  if (late.length === 0) return undefined;
  return `These providers timed out, so their templates are missing: ${listSome(late)}. Try again, or raise overseer's template_timeout_ms.`;
}

/** overseer matches a filetype condition against the user's current buffer, and an agent has none. */
function conditionNotice({ providers }: Catalogue): string | undefined {
  const hidden = providers.flatMap(({ name, message, total, available }) => {
    if (message?.includes("filetype")) return `${quote(name)} (${clip(message.replace(/\s+/g, " "), 100)})`;
    return total > available ? `${total - available} of ${quote(name)}` : [];
  });
  if (hidden.length === 0) return undefined;
  return `Templates with a filetype condition, or one on another directory, are not offered, as an agent has no current buffer: ${listSome(hidden)}. Pass their command as cmd.`;
}

/** A provider that throws, as on a file that it cannot parse, has Lua's error for its message. */
function failureNotice({ providers }: Catalogue): string | undefined {
  const failed = providers.flatMap(({ name, message = "" }) => {
    const cause = /^.*\.lua:\d+: (.*)/.exec(message)?.[1];
    return cause === undefined ? [] : `${quote(name)} (${clip(cause, 100)})`;
  });
  if (failed.length === 0) return undefined;
  return `These providers failed, so their templates are missing: ${listSome(failed)}. Check the files that they read.`;
}

/** Why templates that the user has may not be in the catalogue. */
function missingNotice(catalogue: Catalogue): string | undefined {
  const notices = [timeoutNotice(catalogue), failureNotice(catalogue), conditionNotice(catalogue)];
  return notices.filter(Boolean).join(" ") || undefined;
}

export interface Listing {
  dir: string;
  templates: Template[];
  /** Why some may be missing. */
  notice?: string;
}

/** In Neovim, what overseer's providers offer. Elsewhere, what the project's files declare. */
export async function templatesIn(host: TaskHost, cwd: string | undefined): Promise<Listing> {
  if (host.editor) return listingOf(await host.editor.templates(cwd));
  const declared = await readDeclared(cwd);
  return { ...declared, templates: await withRunning(host, declared.templates) };
}

function listingOf(catalogue: Catalogue): Listing {
  return { dir: catalogue.dir, templates: catalogue.templates, notice: missingNotice(catalogue) };
}

function unknownTemplate(name: string, { dir, templates, notice = "" }: Listing): UserError {
  const wanted = name.toLowerCase().slice(0, 200);
  const words = wanted.split(/\s+/);
  // "npm dev" is nearer to "npm dev (my-app)" than to "npm test", whatever the edit distance says.
  const score = ({ name: other }: Template): number =>
    distance(wanted, other.toLowerCase().slice(0, 200)) - 200 * words.filter((word) => nameHas(other, word)).length;
  const nearest = templates
    .map((template) => ({ name: template.name, score: score(template) }))
    .sort((a, b) => a.score - b.score)
    .slice(0, SUGGESTIONS)
    .map((template) => quote(template.name));
  const advice =
    nearest.length > 0 ? `The nearest are ${nearest.join(", ")}.` : "There are none there; pass a command.";
  const message = `No template is named ${quote(name)} in ${dir}. ${advice} ${notice}`;
  return new UserError(message.trimEnd());
}

/** The value in the param's own type, or undefined when it has no such reading. */
function convert(param: Param, value: unknown): unknown {
  if (param.type === "opaque") return value;
  if (param.type === "list") return Array.isArray(value) ? value : convertList(value);
  if (typeof value === "object") return undefined;
  const text = String(value);
  if (param.choices) {
    return param.choices.find((choice) => String(choice) === text) ?? param.choices[param.labels?.indexOf(text) ?? -1];
  }
  if (param.type === "boolean") return text === "true" ? true : text === "false" ? false : undefined;
  if (param.type !== "number" && param.type !== "integer") return text;
  const number = text.trim() === "" ? Number.NaN : Number(text);
  return (param.type === "integer" ? Number.isInteger(number) : Number.isFinite(number)) ? number : undefined;
}

function convertList(value: unknown): unknown[] | undefined {
  if (typeof value === "object") return undefined;
  const text = String(value);
  try {
    return text.startsWith("[") ? JSON.parse(text) : [text];
  } catch {
    return [text];
  }
}

function checkParams(template: Template, given: Record<string, unknown>): Record<string, unknown> {
  const subject = `Template ${quote(template.name)}`;
  const values: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    const param = template.params.find((candidate) => candidate.name === name);
    if (!param) {
      const names = template.params.map((candidate) => candidate.name);
      const valid = names.length > 0 ? `It takes: ${listSome(names, 30)}.` : "It takes none.";
      throw new UserError(`${subject} has no parameter ${quote(name)}. ${valid}`);
    }
    if (value === null) continue;
    values[name] = convert(param, value);
    if (values[name] === undefined) {
      const expected = param.choices ? `one of ${listSome(param.choices.map(String), 30)}` : `of type ${param.type}`;
      const got = quote(typeof value === "string" ? value : JSON.stringify(value));
      throw new UserError(`${subject}: parameter ${quote(name)} must be ${expected}, not ${got}.`);
    }
  }
  const missing = template.params.filter((param) => param.required && values[param.name] === undefined);
  if (missing.length > 0) {
    throw new UserError(
      `${subject} is missing required params: ${listSome(
        missing.map((param) => param.name),
        30,
      )}.`,
    );
  }
  return values;
}

/** Finds a template and checks its params, without starting anything. */
export async function prepareTemplate(
  host: TaskHost,
  name: string,
  params: Record<string, unknown>,
  cwd: string | undefined,
): Promise<Pick<Launch, "source" | "cwd">> {
  if (host.editor) {
    const catalogue = await host.editor.templates(cwd, name);
    const template = catalogue.templates.find((candidate) => candidate.handle !== undefined);
    if (template?.handle === undefined) throw unknownTemplate(name, listingOf(catalogue));
    return { source: { template: template.handle, params: checkParams(template, params) }, cwd };
  }
  const declared = await readDeclared(cwd);
  const template = declared.templates.find((candidate) => candidate.name === name);
  if (!template) throw unknownTemplate(name, { ...declared, templates: declared.templates.map(asTemplate) });
  return { source: { cmd: commandOf(template, checkParams(asTemplate(template), params)) }, cwd: template.cwd };
}
