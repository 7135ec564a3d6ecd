// What `doctor` says of each client on PATH: whether it would run the hook.

import { existsSync } from "node:fs";
import { explain } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import type { Observation } from "../doctor-checks.ts";
import { clientsOnPath, type Installer } from "./installers.ts";
import { onPath } from "./own-command.ts";
import { programPath, textOf } from "./places.ts";

const HAND_WRITTEN = /overseer-mcp\S* hook\b/;

async function observe(name: string, installer: Installer): Promise<Omit<Observation, "name">> {
  const install = `Run \`overseer-mcp install ${name}\`.`;
  const loaded = await installer.loaded();
  if (loaded && "problem" in loaded) return { status: "fail", detail: `The hook is not loaded. ${loaded.problem}` };
  if (!loaded) {
    const file = installer.settings().find((path) => HAND_WRITTEN.test(textOf(path)));
    const detail = file
      ? `No plugin is loaded, and ${quote(file)} names the hook.`
      : `The hook is not loaded. ${install}`;
    return { status: "info", detail };
  }
  // A plugin from a clone has the bare name.
  const programs = [programPath(), onPath(), "overseer-mcp"];
  const program = programs.find((one) => one && installer.hooks(one) === textOf(loaded.hooksFile));
  if (!program) return { status: "fail", detail: `Its hooks are another version's, or another copy's. ${install}` };
  if (!existsSync(program === "overseer-mcp" ? (onPath() ?? "") : program))
    return { status: "fail", detail: `Its hooks do nothing, as ${quote(program)} is missing. ${install}` };
  return { status: "ok", detail: `the hook is loaded from ${loaded.hooksFile}` };
}

/** The clients are slow to start, so all are asked at once. */
export function observeClients(): Promise<Observation>[] {
  const clients = clientsOnPath();
  const none = "No client that we know is on PATH, so none was asked whether it loads the hook.";
  if (clients.length === 0) return [Promise.resolve({ name: "clients", status: "info", detail: none })];
  return clients.map(async ([name, installer]) => ({
    name,
    ...(await observe(name, installer).catch((error: unknown) => ({
      status: "fail" as const,
      detail: `Cannot tell whether the hook is loaded. ${explain(error)}`,
    }))),
  }));
}
