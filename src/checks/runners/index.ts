import { COMPILED_RUNNERS } from "./compiled/index.ts";
import { JAVASCRIPT_RUNNERS } from "./javascript/index.ts";
import { PYTHON_RUNNERS } from "./python/index.ts";
import type { TestRunner } from "./runner.ts";

export const RUNNERS: TestRunner[] = [...JAVASCRIPT_RUNNERS, ...PYTHON_RUNNERS, ...COMPILED_RUNNERS];
