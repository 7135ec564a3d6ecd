import { checkoutOf } from "../checkout.ts";
import { stepsOf } from "./commands/steps.ts";
import { isGlue } from "./commands/tools.ts";
import { Tree } from "./folder.ts";

const DEV_SERVER = /^vite(?: (?:dev|serve))?(?: (?!(?:.* )?(?:build|preview|optimize)(?: |$)).*)?$/;
/** What often runs beside it, and is the same for an agent. */
const UNAFFECTED = /^(?:node|nodemon|tsx|tsc|vue-tsc)$/;

/** Whether a command comes down to Vite's dev server, and to nothing else that changes its ways for an agent. */
export function servesVite(cmd: string[], dir: string): boolean {
  const tree = new Tree(checkoutOf(dir) ?? dir);
  const steps = stepsOf(cmd, tree.folderAt(dir) ?? tree.top) ?? [];
  const others = steps.filter(({ words }) => !DEV_SERVER.test(words.join(" ")));
  return others.length < steps.length && others.every((step) => isGlue(step) || UNAFFECTED.test(step.words[0] ?? ""));
}
