// What the checker and the alerts use of builds/.

export { noteListeners } from "./evidence/listeners.ts";
export { firstProbe } from "./evidence/probes.ts";
export { type Build, SIGN } from "./parse/build.ts";
export type { Reader } from "./parse/reader.ts";
export { GENERAL, makeRules } from "./parse/rules.ts";
export { Tracker } from "./tracker.ts";
export { type Answer, diagnosticsOf, MAX_LISTED, standing, tellEditor } from "./verdict/answer.ts";
export { NEVER, QUIET_MS } from "./verdict/timing.ts";
export { catchUp, waitForRuling } from "./verdict/wait.ts";
