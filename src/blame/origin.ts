// Whose an error is and why, for the user, who stands beside all agents.

import { listSome } from "../output/budget.ts";
import { type Blame, blameFor } from "./attribute.ts";
import { authorship } from "./authors.ts";
import { withoutOutputs } from "./edit-log.ts";
import type { Arrival, Edit, Entry, Ledger } from "./model.ts";
import { editsIn } from "./timeline.ts";

export const WHOSE = ["agent", "unknown", "user", "old"] as const;

export interface Origin {
  whose: (typeof WHOSE)[number];
  /** The sessions that answer for it. */
  sessions: string[];
  why: string;
}

/** The error's own file comes first, and then the latest. */
function filesOf(edits: Edit[], file: string): string {
  const paths = edits.map(({ path }) => path).reverse();
  return listSome([...new Set([...paths.filter((path) => path === file), ...paths])], 2);
}

function doubtAbout({ arrival, file }: Entry, between: Edit[]): string {
  if (arrival.after === undefined) return "there is no result from before its edits";
  if (arrival.mayHaveBeenHidden) return "other errors may have hidden this before its edits";
  if (between.length === 0) return "no known edit explains it";
  if (arrival.hasUnseenEdits) return `it came with edits of ${filesOf(between, file)}, but other things changed too`;
  return `not all edits of ${filesOf(between, file)} are surely its own`;
}

/** Says of any number of errors where they come from. */
export function originsIn(ledger: Ledger): (entry: Entry) => Origin {
  const [edits, authorsOf] = [withoutOutputs(ledger.edits), authorship(ledger)];
  const sessionsOf = (edit: Edit): string[] =>
    authorsOf(edit).agents.map((agent) => ledger.agents.get(agent)?.session ?? agent);
  const judges = [...new Set(edits.flatMap(sessionsOf))].map((id) => ({ id, blameOn: blameFor(ledger, id) }));
  const spans = new Map<Arrival, Edit[]>();
  const editsWith = (arrival: Arrival): Edit[] => {
    const { after = 0, endedAt, paths } = arrival;
    const isInSpan = ({ time, since = time }: Edit): boolean => time > after && (paths ? time : since) <= endedAt;
    const span = spans.get(arrival) ?? editsIn(edits, paths).filter(isInSpan);
    spans.set(arrival, span);
    return span;
  };

  return (entry) => {
    const { arrival, earlier, file } = entry;
    const blames = judges.map(({ id, blameOn }) => ({ id, blame: blameOn(entry) }));
    const those = (wanted: Blame): string[] => blames.flatMap(({ id, blame }) => (blame === wanted ? id : []));
    const [sure, possible, between] = [those("new"), those("unknown"), editsWith(arrival)];
    if (sure.length > 0) {
      const own = between.filter((edit) => sessionsOf(edit).some((id) => sure.includes(id)));
      const why = own.length > 0 ? `came with its edit of ${filesOf(own, file)}` : "came back with what it had edited";
      return { whose: "agent", sessions: sure, why };
    }
    if (possible.length > 0) return { whose: "unknown", sessions: possible, why: doubtAbout(entry, between) };
    if (earlier) return { whose: "old", sessions: [], why: "these files had it before" };
    if (arrival.after === undefined) return { whose: "old", sessions: [], why: "no known run was without it" };
    if (between.length === 0) return { whose: "unknown", sessions: [], why: "no known edit explains it" };
    const cause = between.every(({ isByGit }) => isByGit) ? "git's change" : "an edit";
    return { whose: "user", sessions: [], why: `came with ${cause} of ${filesOf(between, file)}` };
  };
}
