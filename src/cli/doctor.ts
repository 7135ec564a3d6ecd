import process from "node:process";
import { EditorUnfit, explain } from "../errors.ts";
import { hostKinds } from "../hosts/choose.ts";
import { CODEX_DAEMON, editorAddress, NO_ADDRESS } from "../hosts/nvim/address.ts";
import { NvimHost } from "../hosts/nvim/host.ts";
import { homeOf } from "../hosts/shared/address.ts";
import { SupervisorConnection } from "../hosts/shared/connection.ts";
import { runningSupervisor } from "../hosts/shared/host.ts";
import { listSome } from "../output/budget.ts";
import { providerLine } from "../overseer/prompts.ts";
import type { Provider } from "../tasks/host.ts";
import { label } from "../tasks/select.ts";
import { VERSION } from "../version.ts";
import { observeClients } from "./clients/doctor-clients.ts";
import { type Observation, observeChecks } from "./doctor-checks.ts";
import { forChecks } from "./hosts.ts";
import type { ShellFlags } from "./options.ts";
import { surveySupervisors } from "./supervisors.ts";
import { type Colour, EXIT, oneLine, paint, print } from "./terminal.ts";

const COLOURS: Record<Observation["status"], Colour> = { ok: "green", info: "yellow", fail: "red" };

function providerCheck(provider: Provider): Observation {
  const line = providerLine(provider);
  const fix = provider.timedOut
    ? "Raise template_timeout_ms in overseer's setup, or add the provider to disable_template_modules."
    : /^command .* not found|not executable/i.test(provider.message ?? "")
      ? "If this project uses it, install it on Neovim's PATH."
      : /:\d+: |error|fail|invalid|expected/i.test(provider.message ?? "")
        ? "Fix the file that this provider reads, or the provider."
        : "";
  const broken = provider.timedOut || fix.startsWith("Fix");
  return {
    name: "provider",
    status: broken ? "fail" : provider.available > 0 ? "ok" : "info",
    detail: fix ? `${line}. ${fix}` : line,
  };
}

async function* editorChecks(socket: string | undefined): AsyncGenerator<Observation> {
  const address = editorAddress(socket);
  const source = socket ? "--socket" : "$NVIM";
  if (address === undefined) return yield { name: source, status: "fail", detail: NO_ADDRESS };
  yield { name: source, status: "ok", detail: address };
  const host = new NvimHost(address, "user");
  let step = "connection";
  try {
    const editor = await host.editor.describe();
    yield { name: step, status: "ok", detail: `the editor with pid ${editor.pid}, in ${editor.cwd}` };
    yield { name: "Codex", status: "info", detail: `If an agent's tasks show up in another editor: ${CODEX_DAEMON}` };
    yield { name: "Neovim", status: "ok", detail: editor.version };
    yield { name: "overseer.nvim", status: "ok", detail: editor.overseerVersion };
    step = "templates";
    const { dir, templates, providers } = await host.editor.templates(process.cwd());
    yield { name: step, status: "ok", detail: `${templates.length} in ${dir}` };
    yield* providers.map(providerCheck);
  } catch (error) {
    if (error instanceof EditorUnfit) {
      yield { name: step, status: "ok", detail: "the editor answers" };
      step = error.part;
    }
    yield { name: step, status: "fail", detail: explain(error) };
  }
}

/** Starts a supervisor if there is none, which is the only proof that one can run, and then lets that one go. */
async function* sharedChecks(): AsyncGenerator<Observation> {
  try {
    const running = await runningSupervisor(process.cwd(), true);
    const supervisor = running ?? (await SupervisorConnection.open(homeOf(process.cwd()), undefined, () => {}));
    if (!supervisor.isCompatible) throw supervisor.mismatch;
    if (!running && (await supervisor.call("retire", {}))) await supervisor.closed;
    supervisor.close();
    yield {
      name: "shared",
      status: "ok",
      detail: `a supervisor ${running ? "runs" : "can run"} for ${supervisor.greeting.checkout}`,
    };
  } catch (error) {
    yield { name: "shared", status: "fail", detail: explain(error) };
  }
}

async function* supervisorChecks(): AsyncGenerator<Observation> {
  const { surveys, problems } = await surveySupervisors().catch((error: unknown) => ({
    surveys: [],
    problems: [explain(error)],
  }));
  for (const { pid, checkout, tasks, problem } of surveys) {
    const names = listSome(tasks.map((task) => `${label(task)} ${task.status}`)) || "no tasks";
    yield { name: "supervisor", status: "info", detail: `pid ${pid}, in ${checkout}: ${problem ?? names}` };
  }
  yield* problems.map((detail): Observation => ({ name: "supervisor", status: "info", detail }));
}

async function* checks(flags: ShellFlags & { host: string }): AsyncGenerator<Observation> {
  yield { name: "overseer-mcp", status: "ok", detail: VERSION };
  const kinds = hostKinds(flags.host);
  for (const [index, kind] of kinds.entries()) {
    if (kind === "local") yield { name: kind, status: "ok", detail: "tasks run as children of the server" };
    let works = true;
    for await (const check of kind === "nvim" ? editorChecks(flags.socket) : kind === "shared" ? sharedChecks() : []) {
      // A host that the next one stands in for is no fault.
      const isPassedOver =
        check.status === "fail" && index < kinds.length - 1 && !/^(?:provider|templates)$/.test(check.name);
      works &&= !isPassedOver;
      yield isPassedOver
        ? { ...check, status: "info", detail: `${check.detail} Host ${kinds[index + 1]} is used instead.` }
        : check;
    }
    if (works) break;
  }
  yield* observeChecks();
  yield* supervisorChecks();
  yield* observeClients();
}

export async function doctorCommand(given: ShellFlags): Promise<number> {
  const flags = forChecks(given);
  const { json } = flags;
  const results: Observation[] = [];
  for await (const check of checks(flags)) {
    results.push(check);
    const { name, status, detail } = check;
    if (!json) await print([`${paint(COLOURS[status], status.padEnd(4))}  ${name.padEnd(13)}  ${oneLine(detail)}`]);
  }
  const ok = results.every(({ status }) => status !== "fail");
  if (json) await print([JSON.stringify({ ok, checks: results })]);
  return ok ? EXIT.ok : EXIT.failed;
}
