// Whose error it is, for one agent.

import { isMarkdown } from "../edits/files.ts";
import { matcherOf } from "../edits/pathspec.ts";
import { type Authors, authorship, editsOf, familyOf } from "./authors.ts";
import { withoutOutputs } from "./edit-log.ts";
import type { Arrival, Edit, Entry, Ledger } from "./model.ts";

export type Blame = "new" | "unknown" | "another's" | "old";

/** How an edit stands to the agent. The user's and git's are nobody's. */
type Hand = "own" | "maybe" | "another's" | "nobody's";

/** Who may have caused the errors of one arrival. */
interface Suspects {
  /** Those that could have broken any file. */
  anywhere: Set<Hand>;
  /** Those that edited each file. */
  byFile: Map<string, Set<Hand>>;
}

function handOf({ agents, isSure }: Authors, family: Set<string>): Hand {
  const own = agents.filter((agent) => family.has(agent));
  if (own.length === 0) return agents.length > 0 ? "another's" : "nobody's";
  // An edit that may be any of several subagents' is their parent's in each case.
  return isSure || (own.length > 1 && own.length === agents.length) ? "own" : "maybe";
}

function suspectsOf(edits: Edit[], arrival: Arrival, hand: (edit: Edit) => Hand): Suspects {
  const { after = 0, readUntil, endedAt, hasUnseenEdits, paths } = arrival;
  const matches = matcherOf(paths);
  // A check has a look before and after it, and a first build is set off by no edit.
  const isReaction = arrival.after !== undefined && !paths;
  const beginOf = ({ since, time }: Edit): number => (isReaction ? (since ?? time) : time);
  const between = edits.filter((edit) => edit.time > after && beginOf(edit) <= endedAt && matches(edit.path));
  // A check may read any of its files. A watcher that builds after an edit of Markdown has mostly not.
  const code = paths ? between : between.filter(({ path }) => !isMarkdown(path));
  const read = code.filter(({ time }) => time <= readUntil);
  const anywhere = new Set((read.length > 0 ? read : code).map(hand));
  if (hasUnseenEdits) anywhere.add("nobody's");
  const byFile: Suspects["byFile"] = new Map();
  for (const edit of between) byFile.set(edit.path, (byFile.get(edit.path) ?? new Set<Hand>()).add(hand(edit)));
  return { anywhere, byFile };
}

/** Undefined where none of the agent's edits came with the error. */
function fromSuspects({ anywhere, byFile }: Suspects, arrival: Arrival, file: string): Blame | undefined {
  const inFile = byFile.get(file) ?? new Set();
  const hands = new Set([...anywhere, ...inFile]);
  if (!hands.has("own") && !hands.has("maybe")) return undefined;
  if (arrival.after === undefined) return "unknown";
  if (arrival.mayHaveBeenHidden && !inFile.has("own")) return "unknown";
  if (hands.size === 1 && hands.has("own")) return "new";
  // A check's last result may be from before the user's own work on that file.
  if (inFile.has("own")) return arrival.paths && hands.has("nobody's") ? "unknown" : "new";
  return inFile.has("another's") && !inFile.has("maybe") ? "another's" : "unknown";
}

/** Says of any number of errors whose they are, for this agent with its subagents. */
export function blameFor(ledger: Ledger, id: string): (entry: Entry) => Blame {
  const { letGoAt = 0, firstAt = 0 } = ledger.agents.get(id) ?? {};
  const [family, authorsOf] = [familyOf(ledger, id), authorship(ledger)];
  const edits = withoutOutputs(ledger.edits);
  const recent = editsOf({ ...ledger, edits }, id, letGoAt);
  const firstEditAt = recent[0]?.time ?? Number.POSITIVE_INFINITY;
  const firstCodeAt = recent.find(({ path }) => !isMarkdown(path))?.time ?? Number.POSITIVE_INFINITY;
  // The errors of one verdict share their arrival.
  const known = new Map<Arrival, Suspects>();

  const suspectsFor = (arrival: Arrival): Suspects => {
    const suspects = known.get(arrival) ?? suspectsOf(edits, arrival, (edit) => handOf(authorsOf(edit), family));
    known.set(arrival, suspects);
    return suspects;
  };
  const blameOn = (arrival: Arrival, file: string): Blame => {
    const suspects = suspectsFor(arrival);
    const blame = fromSuspects(suspects, arrival, file);
    if (blame) return blame;
    const isExplained = suspects.anywhere.size > 0 || suspects.byFile.has(file);
    if (isExplained) return arrival.readUntil < firstEditAt || arrival.after === undefined ? "old" : "another's";
    return arrival.endedAt < (arrival.paths ? firstEditAt : firstCodeAt) ? "old" : "unknown";
  };
  return ({ file, arrival, earlier }) => {
    if (earlier === undefined || firstAt >= earlier.until) return blameOn(arrival, file);
    const before = blameOn(earlier.arrival, file);
    // A switch of branches that brings it back does not change whose it is.
    const isByNoAgent = [...suspectsFor(arrival).anywhere].every((hand) => hand === "nobody's");
    return before === "old" || isByNoAgent ? before : blameOn(arrival, file);
  };
}
