/**
 * Package managers that run a script by its bare name. `only` are the names for which npm does that. `except` are
 * the others' own commands that scripts are commonly named after, where the two spellings do different things.
 * The Lua bridge gets this table too.
 */
export const SCRIPT_RUNNERS: Record<string, { only?: string[]; except?: string[] }> = {
  npm: { only: ["start", "test", "stop", "restart"] },
  pnpm: { except: "add audit deploy env fetch init install link list pack publish server setup update".split(" ") },
  yarn: { except: "add audit check init install link list pack publish upgrade version".split(" ") },
  bun: { except: "add audit build create init install link publish test update upgrade".split(" ") },
};

/** One spelling for commands that do the same, such as `pnpm dev` and `pnpm run dev`. */
export function canonical(cmd: string[]): string[] {
  const [program = "", verb = "", ...rest] = cmd;
  const runner = Object.hasOwn(SCRIPT_RUNNERS, program) ? SCRIPT_RUNNERS[program] : undefined;
  if (!runner) return cmd;
  if (verb === "run" || verb === "run-script") return [program, "run", ...rest];
  const isScript = runner.only?.includes(verb) ?? !runner.except?.includes(verb);
  return isScript ? [program, "run", verb, ...rest] : cmd;
}
