import type { TestRunner } from "../runner.ts";
import { pytest } from "./pytest.ts";
import { unittest } from "./unittest.ts";

export const PYTHON_RUNNERS: TestRunner[] = [pytest, unittest];
