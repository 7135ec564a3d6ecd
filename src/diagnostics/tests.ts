// Turns the section of each failing test into faults.

import { SHAPES } from "./formats.ts";
import { mentionIn } from "./mentions.ts";
import { readDoctest, readGoLog, readYaml } from "./notations.ts";
import type { Place } from "./place.ts";
import type { Places } from "./places.ts";
import { type Report, readPython, readReport, readThrown } from "./report.ts";
import type { Section } from "./sections.ts";
import { type Fault, readShapes } from "./shapes.ts";
import { dedented } from "./wording.ts";

/** A failure as far as its section tells. */
type Told = Report & Omit<Partial<Fault>, "notes">;

interface Failure {
  section: Section;
  told: Told;
  test?: string;
  places: Places;
}

const STATED = SHAPES.filter(({ stack }) => !stack);
const MAX_MENTIONS = 20;

/** Without the place and the quotes that some runners add. Others have several spellings of `Class.method`. */
function nameOf({ fields: { test, file } }: Section): string | undefined {
  const name = test?.replace(/\S+:\d+:\d+ › |#\d+-\d+\.\w+$/, "").replace(/^(["'])([^"']*)\1$/, "$2");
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
  return { ...report, notes: [...new Set(notes), ...dedented(report.notes)] };
}

/** Whatever a test printed: errors of known shapes, or else its words from the first that look like one. */
function readOutput({ runner, fields, lines }: Section, places: Places): Told[] {
  const logged = runner.holds === "go" ? readGoLog(lines, fields.package ?? "", places) : [];
  const printed = [...readShapes(lines, SHAPES, places, true), ...logged];
  if (printed.length > 0) return printed;
  // A panic in a dependency has no place of the user's, and its message is on the next line.
  const afterPanic = lines.slice(lines.findIndex((line) => line.includes(" panicked at ")) + 1);
  const uncommented = afterPanic.map((line) => line.replace(/^# /, ""));
  return [readThrown(uncommented, places)];
}

function toldIn(section: Section, places: Places): Told[] {
  const { runner, fields, lines } = section;
  if (runner.holds === "python") return [readCaptured(lines, places)];
  if (runner.holds === "doctest") return [readDoctest(lines, places)];
  if (runner.holds === "yaml") return [readYaml(lines, places)];
  if (runner.holds === "thrown") return [readThrown(lines, places)];
  if (runner.holds !== "report") return readOutput(section, places);
  // A file that could not be loaded has a compiler's errors.
  const stated = fields.test ? [] : readShapes(lines, STATED, places, true);
  return stated.length > 0 ? stated : [readReport(fields.message ? [fields.message, ...lines] : lines, places)];
}

/** The best place that is known: a frame, the head's, one in the words, the test's definition, or just a file. */
function placeOf({ section: { runner, fields }, told, test, places }: Failure): Place | undefined {
  // The line that a doctest panics at is one of the code that rustdoc made of it.
  const isDoctest = runner.holds === "output" && fields.line !== undefined;
  if (told.place && !isDoctest) return told.place;
  const named = fields.file && places.own(fields.file);
  const file = named && places.exists(named) ? named : undefined;
  if (file && fields.line) return { file, line: Number(fields.line), column: Number(fields.column) || undefined };
  const folder = fields.package?.replaceAll(".", "/");
  const mentions = [told.message ?? "", ...told.notes.slice(0, MAX_MENTIONS)].map((line) =>
    mentionIn(line, places, folder),
  );
  const withLine = mentions.find((mention) => mention?.hasLine);
  if (withLine || runner.guess) return withLine?.place;
  const defined = test === undefined ? undefined : places.definitions.find(test, file);
  return defined ?? (file ? { file, line: 1 } : mentions[0]?.place);
}

function placesOf({ fields: { project, file, test } }: Section, places: Places): Places {
  if (!project || !file) return places;
  return places.inProject(project.replaceAll("|", "").trim(), file, test?.split(" > ").at(-1));
}

function failuresIn(section: Section, all: Places): Failure[] {
  const places = placesOf(section, all);
  const name = nameOf(section);
  return toldIn(section, places).map((told) => {
    // What only looks like a test's head does not make a compiler's error a test's.
    const isOthers = told.unowned || (section.runner.guess && told.conclusive);
    return { section, told, places, test: isOthers ? undefined : (name ?? told.test) };
  });
}

/** The tests that a subtest of Go's is a part of. */
function parentsOf(test = ""): string[] {
  return [...test.matchAll(/\//g)].map(({ index }) => test.slice(0, index));
}

/** `printed` has the errors outside of the sections. */
export function readTests(sections: Section[], printed: Fault[], places: Places): Fault[] {
  const all = sections.flatMap((section) => failuresIn(section, places));
  // Runners name a failure several times: in a list, in full, and in a summary.
  const inFull = new Set(all.flatMap(({ told, test }) => (told.place && test ? test : [])));
  const parents = new Set(all.flatMap(({ test }) => parentsOf(test)));
  const hasCrashed = printed.some(({ logged, severity }) => !logged && severity !== "warning");
  const isRepeat = ({ told: { place, message }, test = "" }: Failure): boolean => {
    // Node.js reports a file that crashed as a test of that name.
    if (hasCrashed && /^\s*'?test failed'?$/.test(message ?? "")) return true;
    return !place && (inFull.has(test) || (!message && parents.has(test)));
  };
  return all.flatMap((failure): Fault[] => {
    const { section, told, test } = failure;
    const message = told.message ?? (told.place || section.runner.sure ? "The test failed" : undefined);
    const place = message && !isRepeat(failure) && placeOf(failure);
    return message && place ? [{ ...told, place, message, test, logged: false }] : [];
  });
}
