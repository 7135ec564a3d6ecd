import { spawn } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BINARY, ROOT } from "../../scripts/toolbox.ts";

export type Env = Record<string, string | undefined>;

const cleanups: (() => unknown)[] = [];

export function defer(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

/** Runs every deferred step, the latest first, and then throws the first failure. */
export async function cleanUp(): Promise<void> {
  const failures: unknown[] = [];
  for (const cleanup of cleanups.splice(0).reverse()) {
    await Promise.try(cleanup).catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

export const fixture = (name: string): string => join(ROOT, "tests/fixtures", name);
export const npmBin = (name: string): string => join(ROOT, "node_modules/.bin", name);

export function write(dir: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}

export function project(files: Record<string, string> = {}): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "omcp-")));
  defer(() => rmSync(dir, { recursive: true, force: true }));
  write(dir, files);
  return dir;
}

/** For states that raise no event, such as a process being gone. */
export async function until<T>(condition: () => T | Promise<T>, ms = 30_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + ms;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(100, pause * 1.3)) {
    const value = await condition();
    if (value) return value;
    await Bun.sleep(pause);
  }
  throw new Error(`Never true: ${condition}`);
}

/** Shell code that waits until the test writes a file. */
export const gate = (name: string): string => `until [ -e ${name} ]; do sleep 0.03; done`;

/** A zombie is not. Tests ask this many times a second, and Linux's `ps` reads every process to answer for one. */
export function alive(pid: number): boolean {
  if (process.platform !== "linux") {
    return /^\s*[^Z\s]/.test(Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)]).stdout.toString());
  }
  try {
    return /^State:\s+[^Z\s]/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

export function residentMb(pid: number): number {
  return Number(Bun.spawnSync(["ps", "-o", "rss=", "-p", String(pid)]).stdout.toString()) / 1024;
}

export async function holdPort(): Promise<{ port: number; release(): Promise<unknown> }> {
  const server = createServer((socket) => socket.destroy());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const release = (): Promise<unknown> => new Promise((resolve) => server.close(resolve));
  defer(release);
  return { port: (server.address() as AddressInfo).port, release };
}

export async function freePort(): Promise<number> {
  const { port, release } = await holdPort();
  await release();
  return port;
}

export interface RunOptions {
  env?: Env;
  cwd?: string;
  input?: string | Buffer;
}

/** Starts a program. `output` grows as it writes, and `done` has it with the exit code. */
export function start([program = "", ...args]: string[], { env, cwd, input }: RunOptions = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  defer(() => child.kill("SIGKILL"));
  const done = new Promise<typeof output & { code: number | null }>((resolve, reject) =>
    child.on("error", reject).on("close", (code) => resolve({ ...output, code })),
  );
  return { child, output, done };
}

export const cli = (args: string[], options?: RunOptions) => start([BINARY, ...args], options).done;

export function git(cwd: string, ...args: string[]): void {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  const { success, stderr } = Bun.spawnSync(["git", ...identity, ...args], { cwd, env: process.env });
  if (!success) throw new Error(`git ${args.join(" ")}: ${stderr}`);
}

/** Commits what is in `dir`, and returns a worktree of that inside it. */
export function worktree(dir: string): string {
  git(dir, "init");
  git(dir, "add", ".");
  git(dir, "commit", "--allow-empty", "-m", "first");
  git(dir, "worktree", "add", "trees/feature");
  return join(dir, "trees/feature");
}

export function script(dir: string, name: string, text: string): string {
  write(dir, { [name]: text });
  chmodSync(join(dir, name), 0o755);
  return join(dir, name);
}

/** The files of a project with these VS Code tasks. */
export const vscode = (tasks: object[], inputs: object[] = []) => ({
  ".vscode/tasks.json": JSON.stringify({
    version: "2.0.0",
    tasks: tasks.map((task) => ({ type: "shell", ...task })),
    inputs,
  }),
});
