import { execFile } from "node:child_process";
import process from "node:process";
import { MIB } from "../output/capture.ts";

export interface Listed {
  pid: number;
  ppid: number;
  command: string;
}

/** This user's processes, or none where there is no `ps`. It is for hints, and nothing is signalled on its word. */
export function usersProcesses(): Promise<Listed[]> {
  const args = ["-ww", "-U", String(process.getuid?.()), "-o", "pid=", "-o", "ppid=", "-o", "args="];
  return new Promise((resolve) => {
    execFile("ps", args, { cwd: "/", maxBuffer: 64 * MIB }, (_, output) => {
      const rows = [...output.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)];
      resolve(rows.map(([, pid, ppid, command = ""]) => ({ pid: Number(pid), ppid: Number(ppid), command })));
    });
  });
}
