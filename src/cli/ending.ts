import type { Task } from "../tasks/host.ts";
import { label } from "../tasks/select.ts";
import { awaitsReadiness, type Conditions, isReady, type Waited } from "../tasks/wait.ts";
import { complain, EXIT, oneLine } from "./terminal.ts";

function failure(task: Task, ending: Waited, conditions: Conditions): string | undefined {
  const { waited, match, exitCode } = ending;
  const { failOn } = conditions;
  if (waited === "failed")
    return match ? `${failOn ? "matched --fail-on" : "crashed"} at line ${match.number}` : `failed: ${task.error}`;
  if (waited === "exited")
    return awaitsReadiness(conditions)
      ? `exited with code ${exitCode ?? "unknown"} before the wait was over`
      : undefined;
  return isReady(ending) ? undefined : `was ${waited}`;
}

/** The exit code for how a wait ended. What is not plain from the code is said on stderr. */
export async function waitExitCode(task: Task, waited: Waited, conditions: Conditions): Promise<number> {
  const subject = `task ${oneLine(label(task))}`;
  if (waited.waited === "timeout") {
    await complain(`timed out waiting on ${subject}`);
    return EXIT.timeout;
  }
  const problem = failure(task, waited, conditions);
  if (problem) await complain(`${subject} ${oneLine(problem)}`);
  if (problem) return EXIT.failed;
  return waited.waited === "exited" ? (waited.exitCode ?? taskExitCode(task)) : EXIT.ok;
}

/** A compound task has a status but no code of its own. */
export function taskExitCode({ exitCode, status }: Task): number {
  return exitCode ?? (status === "FAILURE" || status === "CANCELED" ? EXIT.failed : EXIT.ok);
}
