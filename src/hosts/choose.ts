import process from "node:process";
import { EditorBusy, explain, UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import type { TaskHost } from "../tasks/host.ts";
import { LocalHost } from "./local/host.ts";
import { NO_ADDRESS } from "./nvim/address.ts";
import { NvimHost } from "./nvim/host.ts";
import type { Actor } from "./remote/host.ts";
import { Unreachable } from "./remote/unreachable.ts";
import { homeOf } from "./shared/address.ts";
import { SharedHost } from "./shared/host.ts";
import { RepositoryHost } from "./shared/repository-host.ts";

const KINDS = ["nvim", "shared", "local"] as const;
export type HostKind = (typeof KINDS)[number];

/** The hosts that a value of --host names, in the order in which they are tried. */
export function hostKinds(text: string): HostKind[] {
  const names = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const kinds = names.flatMap((name): HostKind[] => {
    const kind = KINDS.find((known) => known === name);
    if (!kind && name !== "auto")
      throw new UserError(`There is no host ${quote(name)}. The hosts are nvim, shared, local and auto.`);
    return kind ? [kind] : ["nvim", "local"];
  });
  if (kinds.length === 0)
    throw new UserError("The host is empty. Name nvim, shared, local or auto, or a list such as nvim,shared.");
  return [...new Set(kinds)];
}

export interface Choice {
  /** Absent where the last of the list is `nvim`, and there is no address. */
  host?: TaskHost;
  /** Why each host before it was passed over. */
  passedOver: string[];
}

export interface Means {
  address: string | undefined;
  actor: Actor;
  journalBytes?: number;
  /** Stands in for the usual shared host, which starts a supervisor. */
  shared?(): Promise<TaskHost>;
}

async function hostOf(kind: HostKind, { address, actor, journalBytes, shared }: Means): Promise<TaskHost | undefined> {
  if (kind === "local") return new LocalHost(journalBytes);
  if (kind === "shared") return shared ? shared() : new RepositoryHost(homeOf(process.cwd()), new SharedHost(actor));
  return address === undefined ? undefined : new NvimHost(address, actor);
}

/** The first host of the list that works. The last is not tried, so that each call can say what is wrong with it. */
export async function chooseHost(kinds: HostKind[], means: Means): Promise<Choice> {
  const passedOver: string[] = [];
  for (const [index, kind] of kinds.entries()) {
    if (index === kinds.length - 1) return { host: await hostOf(kind, means), passedOver };
    let host: TaskHost | undefined;
    try {
      host = await hostOf(kind, means);
      if (!host) throw new UserError(NO_ADDRESS.replace(/,.*/, "."));
      await host.lastId();
      return { host, passedOver };
    } catch (error) {
      // An editor that stands at a prompt is there all the same.
      if (error instanceof EditorBusy && error.prompting) return { host, passedOver };
      await host?.close();
      // A shell command that went on to the next host would say that there are no tasks.
      if (means.actor === "user" && error instanceof Unreachable && error.reason === "forbidden") throw error;
      passedOver.push(`Host ${kind} is not used: ${explain(error)}`);
    }
  }
  return { passedOver };
}
