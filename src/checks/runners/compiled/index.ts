import type { TestRunner } from "../runner.ts";
import { go } from "./go.ts";

export const COMPILED_RUNNERS: TestRunner[] = [go];
