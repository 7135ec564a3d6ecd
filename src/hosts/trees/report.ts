// Reads what tree.sh prints.

import type { Ended, Holder, Member, Processes } from "../../tasks/host.ts";

function rows(output: string, kind: string): string[][] {
  return output.split("\n").flatMap((line) => {
    const [first, ...words] = line.trim().split(/ +/);
    return first === kind ? [words] : [];
  });
}

const ascending = (numbers: number[]): number[] => [...new Set(numbers)].sort((a, b) => a - b);

/** `owners` has the task of each tree that the script was given. */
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
  for (const [tree, pid, , , , state = "", cpu, ...name] of rows(output, "member")) {
    const owner = owners[Number(tree) - 1] ?? 0;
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

/** The ids by which a later run of the script knows the members of the one tree that it was given. */
export function readKnown(output: string): string[] {
  return rows(output, "member").map(([, , id = ""]) => id);
}

export function readEnded(output: string): Ended {
  const survivors = ascending(rows(output, "member").map(([, pid]) => Number(pid)));
  const killed = ascending(rows(output, "killed").map(([pid]) => Number(pid)));
  const spared = rows(output, "spared").map(([pid, ...name]) => ({ pid: Number(pid), name: name.join(" ") }));
  return { survivors, killed: killed.filter((pid) => !survivors.includes(pid)), spared };
}

export function readHolder(output: string, owners: number[]): Holder | undefined {
  const [[pid, ...name] = []] = rows(output, "holder");
  if (pid === undefined) return undefined;
  const owner = [...readProcesses(output, owners)].find(([, { members }]) =>
    members.some((member) => member.pid === Number(pid)),
  );
  return { pid: Number(pid), name: name.join(" "), taskId: owner?.[0] };
}
