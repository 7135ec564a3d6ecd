import type { Ledger } from "../blame/model.ts";
import type { TreeState } from "../edits/working-tree.ts";
import type { TaskHost } from "../tasks/host.ts";

/** All that the checks need of the checkout in which they run. */
export interface Workplace {
  /** Its top. */
  home: string;
  ledger: Ledger;
  /** Looks at the files anew, and enters their edits in the ledger. It throws if they cannot be read. */
  snapshot(): Promise<TreeState>;
  /** Starts one if need be. */
  host(): Promise<TaskHost>;
  /** The id of the task that last ran a check, while that exists. */
  taskOf(check: string): number | undefined;
}
