import { basename } from "node:path";
import { realPath } from "../../checkout.ts";
import { listSome } from "../../output/budget.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { type Folder, Tree } from "../folder.ts";
import { type Candidate, customCandidates, KINDS, scriptCandidates } from "./candidates.ts";
import { ciCandidates, ciTests } from "./from-ci.ts";
import { distinct } from "./overlap.ts";
import { languagesOf, pathsOf } from "./paths.ts";
import { searchedFolders } from "./search.ts";
import { hasTests, untestedIn } from "./untested.ts";

export const MAX_SUGGESTIONS = 32;
const MAX_NOTES = 10;

export interface Suggestion {
  name: string;
  cmd: string[];
  /** From the top of the checkout, which is ".". */
  dir: string;
  /** Git pathspecs from the top. Absent where any file may matter. */
  paths?: string[];
}

export interface Suggestions {
  /** Quick kinds come first. */
  suggestions: Suggestion[];
  /** Files that could not be read, and limits that were reached. */
  problems: string[];
  /** Commands with a check's name that are not suggested, each with the reason. */
  refused: string[];
  /** Says so if the checkout, or a project in it, gets no test check. */
  untested?: string;
}

const slug = (text: string): string =>
  text
    .replace(/[^A-Za-z0-9_]+/g, "-")
    .slice(-30)
    .replace(/^-|-$/g, "");

/** `test`, `web:test`, and with the tool where a folder has two of a kind: `test-pytest`. */
function named(candidates: Candidate[]): [string, Candidate][] {
  const lastNames = [...new Set(candidates.map(({ folder }) => folder.dir))].map((dir) => basename(dir));
  const prefix = ({ dir }: Folder): string => {
    const isShared = lastNames.indexOf(basename(dir)) !== lastNames.lastIndexOf(basename(dir));
    return dir === "." ? "" : `${slug(isShared ? dir : basename(dir)) || "dir"}:`;
  };
  const names = new Map<string, Candidate>();
  for (const candidate of candidates) {
    const plain = prefix(candidate.folder) + candidate.name;
    const long = `${plain}-${slug(candidate.label)}`;
    let name = names.has(plain) ? long : plain;
    for (let count = 2; names.has(name); count++) name = `${long}-${count}`;
    names.set(name, candidate);
  }
  return [...names];
}

function some(notes: string[]): string[] {
  return notes.length > MAX_NOTES ? [...notes.slice(0, MAX_NOTES), `And ${notes.length - MAX_NOTES} more.`] : notes;
}

export function suggest(checkout: string): Suggestions {
  const tree = new Tree(realPath(checkout));
  const refused: string[] = [];
  const folders = searchedFolders(tree, (folder) => ECOSYSTEMS.flatMap(({ members }) => members?.(folder) ?? []));
  // A script in any folder may make a custom needless, so all scripts go first.
  const inAll = (find: (folder: Folder, refused: string[]) => Candidate[]): Candidate[] =>
    folders.flatMap((folder) => folder.attempt(".", () => find(folder, refused)) ?? []);
  const usual = distinct([scriptCandidates, ciCandidates, customCandidates].flatMap(inAll));
  const kept = [...usual, ...inAll(ciTests).filter((candidate) => !hasTests(candidate, usual))].sort(
    (a, b) => folders.indexOf(a.folder) - folders.indexOf(b.folder),
  );
  const all = named(kept);
  const languages = languagesOf(kept);
  const left = all.slice(MAX_SUGGESTIONS).map(([name]) => name);
  const suggestions = all
    .slice(0, MAX_SUGGESTIONS)
    .sort(([, a], [, b]) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
    .map(([name, candidate]) => {
      const paths = pathsOf(candidate, languages);
      return { name, cmd: candidate.cmd, dir: candidate.folder.dir, ...(paths && { paths }) };
    });
  const overflow =
    left.length > 0 ? [`At most ${MAX_SUGGESTIONS} checks are suggested. Left out: ${listSome(left)}.`] : [];
  return {
    suggestions,
    problems: [...overflow, ...some([...tree.problems])],
    refused: some(refused),
    untested: untestedIn(kept),
  };
}
