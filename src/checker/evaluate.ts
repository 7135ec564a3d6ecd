// One step for the hook and for `check`: asks the watchers and the checks at once, and waits as long as that is worth it.

import type { Finding } from "../blame/result.ts";
import { Query, type Terms } from "../checks/query.ts";
import { Scope } from "../scope.ts";
import type { Inquiry } from "../watchers/await-result.ts";
import type { Checker } from "./checker.ts";

// Findings that need no wait come in the same moment.
const TOGETHER_MS = 20;
// After a longer wait, the files are looked at again.
const STALE_LOOK_MS = 20;

export interface Asking {
  /** For the watchers. */
  inquiry: Inquiry;
  /** For the checks. */
  terms: Terms;
  /** Whether a failure is reason enough to answer at once. */
  isDecisive(finding: Finding): boolean;
  /** The limit for the last look at the files. */
  lookUntil(): number;
}

export interface Evaluation {
  findings: Finding[];
  /** The last look has ended in time. */
  isCurrent: boolean;
  /** Some check has no whole result yet. */
  isOwing: boolean;
  /** The checks of which not even a likely part has ended in time. */
  overdue: string[];
  /** Starts nothing more for this caller, who is about to change the files. */
  withdraw(): void;
}

/** Every watcher's finding; or, as soon as there is a decisive one, those that have come by then. */
function gather(
  checker: Checker,
  query: Query,
  { inquiry, isDecisive }: Asking,
  signal: AbortSignal,
): Promise<Finding[]> {
  const scope = new Scope(signal);
  const early: Finding[] = [];
  return new Promise<Finding[]>((resolve, reject) => {
    const consider = (findings: Finding[]): void => {
      if (findings.some((one) => one.ok === false && isDecisive(one)))
        scope.after(TOGETHER_MS, () => resolve([...early]));
    };
    const onBuild = (finding: Finding): void => {
      early.push(finding);
      consider([finding]);
    };
    const asked = [
      checker.ask(inquiry, scope.signal, onBuild),
      query.wait(scope.signal, () => consider(query.findings())),
    ] as const;
    Promise.all(asked).then(([found]) => resolve(found), reject);
  }).finally(scope.close);
}

const withoutResult = ({ id, name, check }: Finding): Finding => ({
  ...{ id, name, check, state: "standing", ok: null, gap: { kind: "unchecked" } },
  diagnostics: [],
  errors: () => [],
});

export async function evaluate(checker: Checker, asking: Asking, signal: AbortSignal): Promise<Evaluation> {
  const { checks, scheduler } = checker;
  const query = new Query(
    checks,
    scheduler,
    checker.blindness ? { ...asking.terms, occasion: undefined } : asking.terms,
  );
  const lookedAt = Date.now();
  try {
    const ofTasks = await gather(checker, query, asking, signal);
    const isCurrent = Date.now() - lookedAt <= STALE_LOOK_MS || (await checker.refresh(asking.lookUntil()));
    // Nothing counts as received by a caller that has gone.
    signal.throwIfAborted();
    // What was known of the content no longer holds where edits may have gone unseen.
    const ofChecks = checker.blindness ? query.findings().map(withoutResult) : query.findings();
    query.markReceived();
    return {
      findings: [...ofTasks, ...ofChecks],
      isCurrent,
      isOwing: query.isOwing(ofChecks),
      overdue: query.overdue,
      withdraw: () => query.leave(true),
    };
  } finally {
    query.leave(false);
  }
}
