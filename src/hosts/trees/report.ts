// Reads what tree.sh prints.

import { UserError } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import type { Ended, Holder, Member, Processes } from "../../tasks/host.ts";

/** What a look is to print. Each has all of the one before. */
export const WANTED = { members: 0, details: 1, holders: 2 } as const;

/** `said` is the script's stderr. */
export function scanFailure(mode: "look" | "end", said: string): UserError {
  const cause = clip(said.trim().split("\n")[0] || "no reason was given", 300);
  const consequence = mode === "end" ? "so the task's may still be running" : "so it is not known which are running";
  return new UserError(
    `The machine's processes could not be read (${cause}), ${consequence}. That takes sh, awk, grep and ls, and room for new processes. Then try again.`,
    "BUSY",
  );
}

function rows(output: string, kind: string): string[][] {
  return output.split("\n").flatMap((line) => {
    const [first, ...words] = line.trim().split(/ +/);
    return first === kind ? [words] : [];
  });
}

const ascending = (numbers: number[]): number[] => [...new Set(numbers)].sort((a, b) => a - b);

/** `owners` has the task of each tree that the script was given, or 0 for one that another caller asked about. */
export function readProcesses(output: string, owners: number[]): Map<number, Processes> {
  const listeners = rows(output, "port").map(([pid, port]) => ({ pid: Number(pid), port: Number(port) }));
  const detail = (kind: string) =>
    new Map(
      rows(output, kind)
        .reverse()
        .map(([pid, ...words]) => [pid, words.join(" ")]),
    );
  const [commands, cwds, ages] = [detail("command"), detail("cwd"), detail("age")];
  const found = new Map<number, Processes>();
  for (const [tree, pid, , state = "", cpu, ...name] of rows(output, "member")) {
    const owner = owners[Number(tree) - 1] ?? 0;
    if (owner === 0) continue;
    const own = listeners.filter((listener) => listener.pid === Number(pid)).map(({ port }) => port);
    const age = ages.get(pid);
    const member: Member = {
      pid: Number(pid),
      name: name.join(" "),
      active: /[RD]/.test(state),
      cpuMs: Number(cpu) * 10,
      ports: own,
      command: commands.get(pid),
      cwd: cwds.get(pid),
      ageMs: age === undefined ? undefined : Number(age),
    };
    const processes = found.get(owner) ?? { members: [], ports: [] };
    processes.members.push(member);
    processes.ports = ascending([...processes.ports, ...own]);
    found.set(owner, processes);
  }
  return found;
}

/** For each tree that has any process, by its number: the ids by which a later run of the script knows its members. */
export function readKnown(output: string): Map<number, string[]> {
  const known = new Map(rows(output, "spared").map(([tree]): [number, string[]] => [Number(tree), []]));
  for (const [tree, , id = ""] of rows(output, "member")) {
    const ids = known.get(Number(tree)) ?? [];
    known.set(Number(tree), ids);
    ids.push(id);
  }
  return known;
}

export function readEnded(output: string): Ended {
  const survivors = ascending(rows(output, "member").map(([, pid]) => Number(pid)));
  const killed = ascending(rows(output, "killed").map(([, pid]) => Number(pid)));
  const spared = rows(output, "spared").map(([, pid, ...name]) => ({ pid: Number(pid), name: name.join(" ") }));
  return { survivors, killed: killed.filter((pid) => !survivors.includes(pid)), spared };
}

export function readHolder(output: string, owners: number[], port: number): Holder | undefined {
  const [pid] = rows(output, "port").find(([, held]) => Number(held) === port) ?? [];
  if (pid === undefined) return undefined;
  const [, ...name] = rows(output, "name").find(([named]) => named === pid) ?? [];
  const owner = [...readProcesses(output, owners)].find(([, { members }]) =>
    members.some((member) => member.pid === Number(pid)),
  );
  return { pid: Number(pid), name: name.join(" "), taskId: owner?.[0] };
}
