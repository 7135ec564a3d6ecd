import process from "node:process";
import { EditorUnfit, explain } from "../errors.ts";
import { editorAddress, NO_ADDRESS } from "../hosts/nvim/address.ts";
import { NvimHost } from "../hosts/nvim/host.ts";
import { providerLine } from "../overseer/prompts.ts";
import type { Provider } from "../tasks/host.ts";
import { VERSION } from "../version.ts";
import type { ShellFlags } from "./options.ts";
import { type Colour, EXIT, oneLine, paint, print } from "./terminal.ts";

interface Check {
  name: string;
  /** `info` is a provider with nothing to offer in this directory, which is no fault. */
  status: "ok" | "info" | "fail";
  /** For a failure, the cause and the fix. */
  detail: string;
}

const COLOURS: Record<Check["status"], Colour> = { ok: "green", info: "yellow", fail: "red" };

function providerCheck(provider: Provider): Check {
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

async function* checks(socket: string | undefined): AsyncGenerator<Check> {
  yield { name: "overseer-mcp", status: "ok", detail: VERSION };
  const address = editorAddress(socket);
  const source = socket ? "--socket" : "$NVIM";
  if (address === undefined) return yield { name: source, status: "fail", detail: NO_ADDRESS };
  yield { name: source, status: "ok", detail: address };
  const host = new NvimHost(address, "user");
  let step = "connection";
  try {
    const editor = await host.editor.describe();
    yield { name: step, status: "ok", detail: `the editor with pid ${editor.pid}, in ${editor.cwd}` };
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

export async function doctorCommand({ socket, json }: ShellFlags): Promise<number> {
  const results: Check[] = [];
  for await (const check of checks(socket)) {
    results.push(check);
    const { name, status, detail } = check;
    if (!json) await print([`${paint(COLOURS[status], status.padEnd(4))}  ${name.padEnd(13)}  ${oneLine(detail)}`]);
  }
  const ok = results.every(({ status }) => status !== "fail");
  if (json) await print([JSON.stringify({ ok, checks: results })]);
  return ok ? EXIT.ok : EXIT.failed;
}
