import { JAVASCRIPT_RUNNERS } from "./javascript/index.ts";
import type { TestRunner } from "./runner.ts";

export const RUNNERS: TestRunner[] = [...JAVASCRIPT_RUNNERS];
