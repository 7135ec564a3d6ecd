import type { TestRunner } from "../runner.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { maven } from "./maven.ts";

export const COMPILED_RUNNERS: TestRunner[] = [go, cargo, maven];
