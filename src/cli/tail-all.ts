import { hasCode, UserError } from "../errors.ts";
import { clip } from "../output/budget.ts";
import { Scope } from "../scope.ts";
import { follow, LineFollower } from "../tasks/follow.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { type Reading, read } from "../tasks/observe.ts";
import type { Row } from "../tasks/read.ts";
import { rowText } from "../tasks/report.ts";
import { complain, EXIT, oneLine, paint, print } from "./terminal.ts";

export interface AllOptions {
  follow?: boolean;
  json?: boolean;
  timeoutMs?: number;
}

/** Every task's lines, each behind its task's name. */
export async function tailAll(host: TaskHost, reading: Reading, options: AllOptions): Promise<number> {
  const { grep } = reading;
  const emit = ({ id, name }: Task, rows: Row[]): Promise<void> => {
    const prefix = paint("cyan", `[${oneLine(clip(name, 100))}]`);
    return print(
      rows.map((row) =>
        options.json ? JSON.stringify({ id, name, line: row.number, text: row.text }) : `${prefix} ${rowText(row)}`,
      ),
    );
  };
  const tasks = (await host.list()).reverse();
  let shown = 0;
  for (const task of tasks) {
    const { rows } = await read(host, task, reading);
    // An unfinished line is printed when it is finished.
    await emit(task, options.follow ? rows.filter(({ number }) => number <= task.end.line) : rows);
    shown += rows.length;
  }
  if (!options.follow) return grep && shown === 0 ? EXIT.failed : EXIT.ok;
  if (host.kind === "local")
    throw new UserError("This checkout has no supervisor running, so there is nothing to follow.", "NOT_FOUND");

  const scope = new Scope();
  const followOne = async (task: Task, after: number): Promise<void> => {
    const follower = new LineFollower(after);
    for await (const update of follow(host, task.id, task.run, { line: after }, scope.signal)) {
      const { first, lines, missed } = follower.push(update);
      if (missed > 0) await complain(`${missed} lines of task ${task.id} had left the journal, and are missing here`);
      const rows = lines.map((text, index) => ({ number: first + index, text: text.trimEnd(), matched: grep && true }));
      await emit(
        task,
        rows.filter(({ text }) => !grep || grep.matches(text)),
      );
    }
  };
  const followers = new Map(tasks.map((task) => [task.id, followOne(task, task.end.line).catch(() => {})]));
  if (options.timeoutMs !== undefined) scope.after(options.timeoutMs, scope.close);
  try {
    for (let revision = -1; ; ) {
      revision = await host.nextList(revision, scope.signal);
      for (const task of await host.list()) {
        if (!followers.has(task.id))
          followers.set(
            task.id,
            followOne(task, task.runStart).catch(() => {}),
          );
      }
    }
  } catch (error) {
    if (scope.signal.aborted) return EXIT.timeout;
    // The host has ended, and every task with it.
    if (!hasCode(error, "NO_EDITOR")) throw error;
    await Promise.all(followers.values());
    return EXIT.ok;
  }
}
