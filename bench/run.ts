import { cpus } from "node:os";
import process from "node:process";
import { $ } from "bun";
import { ROOT } from "../scripts/toolbox.ts";
import { NEOVIMS } from "../tests/support/editor.ts";
import { cleanUp } from "../tests/support/system.ts";

/** Builds the binary, and runs the named parts (all, without names) with a clean-up after each. */
export async function runParts<Part>(
  parts: Record<string, Part>,
  names: string[],
  run: (part: Part, name: string) => Promise<void>,
): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(parts, name));
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(parts).join(", ")}.`);
  if (process.platform !== "linux" || NEOVIMS.length === 0)
    throw new Error("This needs Linux, Neovim and overseer.nvim.");
  delete process.env.NVIM;
  if (!process.env.TEST_BINARY) await $`${process.execPath} build.ts`.cwd(ROOT);
  console.error(`${cpus().length} × ${cpus()[0]?.model}, Bun ${Bun.version}, Neovim ${NEOVIMS.at(-1)?.release}`);
  for (const [name, part] of Object.entries(parts)) {
    if (names.length === 0 || names.includes(name)) await run(part, name).finally(cleanUp);
  }
}
