// Turns the section of each failing test into faults.

import { SHAPES } from "./formats.ts";
import { mentionIn } from "./mentions.ts";
import { readGoLog, readYaml } from "./notations.ts";
import type { Place, Places } from "./places.ts";
import { type Report, readPython, readReport, readThrown } from "./report.ts";
import type { Section } from "./sections.ts";
import { type Fault, readShapes } from "./shapes.ts";

/** A failure as far as its section tells. */
type Told = Report & Omit<Partial<Fault>, "notes">;

const STATED = SHAPES.filter(({ stack }) => !stack);
const STEP = / [>›] |::|\./;

/** Without the place and the quotes that some runners add. Others have several spellings of `Class.method`. */
function nameOf({ fields: { test, file } }: Section): string | undefined {
  const name = test?.replace(/\S+:\d+:\d+ › /, "").replace(/^(["'])([^"']*)\1$/, "$2");
  if (file?.endsWith(".py")) return name?.replace(/^[^[]*/, (path) => path.replaceAll("::", "."));
  return name?.replace(/^(\w+) ?\(([\w.]+?)(?:\.\1)?\)/, (whole, method, owner) =>
    owner.includes(".") || /^[A-Z]/.test(owner) ? `${owner}.${method}` : whole,
  );
}

/** pytest appends what the test printed, where an exception that was logged often is the cause. */
function readCaptured(lines: string[], places: Places): Report {
  const captured = lines.findIndex((line) => /^-+ Captured .* -+$/.test(line));
  if (captured < 0) return readPython(lines, places);
  const report = readPython(lines.slice(0, captured), places);
  const logged = readShapes(lines.slice(captured), SHAPES, places).filter((fault) => fault.logged);
  const notes = logged.map(({ message, place }) => `Logged: ${message} (${place.file}:${place.line})`);
  return { ...report, notes: [...new Set(notes), ...report.notes] };
}

function toldIn({ runner, fields, lines }: Section, places: Places): Told[] {
  const { holds } = runner;
  if (holds === "python") return [readCaptured(lines, places)];
  if (holds === "yaml") return [readYaml(lines, places)];
  if (holds === "thrown") return [readThrown(lines, places)];
  if (holds === "report") {
    // A file that could not be loaded has a compiler's errors.
    const stated = fields.test ? [] : readShapes(lines, STATED, places, true);
    return stated.length > 0 ? stated : [readReport(fields.message ? [fields.message, ...lines] : lines, places)];
  }
  const logged = holds === "go" ? readGoLog(lines, fields.package ?? "", places) : [];
  const printed = [...readShapes(lines, SHAPES, places, true), ...logged];
  if (printed.length > 0) return printed;
  const panic = lines.findIndex((line) => line.includes(" panicked at "));
  return [
    readThrown(
      lines.slice(panic + 1).map((line) => line.replace(/^# /, "")),
      places,
    ),
  ];
}

/** For a failure with no frame of the user's: a file that it names, or else the test itself. */
function placeFor({ message = "", notes }: Told, { fields }: Section, test: string, places: Places): Place | undefined {
  const named = fields.file && places.own(fields.file);
  const file = named && places.exists(named) ? named : undefined;
  if (file && fields.line) return { file, line: Number(fields.line), column: Number(fields.column) || undefined };
  const folder = fields.package?.replaceAll(".", "/");
  const mentioned = [message, ...notes].map((line) => mentionIn(line, places, folder)).find((found) => found?.hasLine);
  if (mentioned) return mentioned.place;
  const titles = [
    test.split(/ [>›] /).at(-1) ?? "",
    test
      .replace(/[[(/].*/, "")
      .split(STEP)
      .at(-1) ?? "",
  ];
  const defined = test === "" ? undefined : titles.map((title) => places.definitionOf(title, file)).find(Boolean);
  return defined ?? (file ? { file, line: 1 } : mentionIn(message, places)?.place);
}

/** A test's name, and those of the tests that it is a subtest of. */
const withParents = (test: string): string[] =>
  test.split("/").map((_, last, steps) => steps.slice(0, last + 1).join("/"));

/** `printed` has the errors outside of the sections. */
export function readTests(sections: Section[], printed: Fault[], places: Places): Fault[] {
  const all = sections.flatMap((section) =>
    toldIn(section, places).map((told) => ({ section, told, test: nameOf(section) ?? told.test })),
  );
  // Runners name a failure several times: in a list, in full, and in a summary.
  const inFull = new Set(all.flatMap(({ told, test }) => (told.place && test ? withParents(test) : [])));
  const parents = new Set(all.flatMap(({ test }) => withParents(test ?? "").slice(0, -1)));
  const hasCrashed = printed.some(({ logged, severity }) => !logged && severity !== "warning");
  return all.flatMap(({ section, told, test }): Fault[] => {
    const { runner, fields } = section;
    const isRepeat = test !== undefined && (inFull.has(test) || (!told.message && parents.has(test)));
    const message = told.message ?? (told.place || runner.sure ? "The test failed" : undefined);
    // Node.js reports a file that crashed as a test of that name.
    if (!message || (!told.place && isRepeat) || (hasCrashed && /^\s*'?test failed'?$/.test(message))) return [];
    // The line that a doctest panics at is one of the code that rustdoc made of it.
    const isExact = told.place && !(runner.holds === "output" && fields.line);
    const mentioned = () =>
      told.notes
        .concat(message)
        .map((line) => mentionIn(line, places))
        .find((one) => one?.hasLine);
    const place = isExact
      ? told.place
      : runner.guess
        ? mentioned()?.place
        : placeFor(told, section, test ?? "", places);
    return place ? [{ ...told, place, message, test, logged: false }] : [];
  });
}
