import { clip } from "../output/budget.ts";
import type { Param, Task, Template } from "../tasks/host.ts";
import { taskJson } from "../tasks/report.ts";

const LIST_BYTES = 16_000;
const MAX_PARAMS = 30;

/** As many items as fit, as a JSON array, and a second block if that is not all. */
export function jsonList(items: unknown[], noun: string, advice: string, notice?: string): string[] {
  const shown: string[] = [];
  let room = LIST_BYTES;
  for (const item of items) {
    const json = JSON.stringify(item);
    const size = Buffer.byteLength(json) + 1;
    if (size > LIST_BYTES) continue;
    room -= size;
    if (room < 0) break;
    shown.push(json);
  }
  const left = items.length - shown.length;
  const cut = left > 0 ? `${left} of ${items.length} ${noun} are left out. ${advice}` : undefined;
  const note = [cut, notice].filter(Boolean).join(" ");
  return note ? [`[${shown.join(",")}]`, note] : [`[${shown.join(",")}]`];
}

export function taskList(tasks: Task[], notice?: string): string[] {
  return jsonList(tasks.map(taskJson), "tasks", "Narrow the list with status or filter.", notice);
}

function short(value: unknown): unknown {
  const json = JSON.stringify(value) ?? "";
  return json.length > 300 ? clip(typeof value === "string" ? value : json, 300) : value;
}

function some<T>(items: T[], max: number): (T | string)[] {
  return items.length > max ? [...items.slice(0, max), `[… ${items.length - max} more …]`] : items;
}

function paramJson({ name, type, required, default: fallback, choices }: Param): unknown {
  return { name, type, required, default: short(fallback), choices: choices && some(choices.map(short), 50) };
}

export function templateJson({ name, provider, desc, params, runningTaskId }: Template): unknown {
  return {
    name: clip(name, 500),
    provider,
    desc: desc ? clip(desc, 300) : null,
    params: some(params.map(paramJson), MAX_PARAMS),
    running_task_id: runningTaskId,
  };
}
