import type { TestRunner } from "../runner.ts";
import { bunTest } from "./bun-test.ts";
import { jest } from "./jest.ts";
import { mocha } from "./mocha.ts";
import { nodeTest } from "./node-test.ts";
import { vitest } from "./vitest.ts";

export const JAVASCRIPT_RUNNERS: TestRunner[] = [vitest, jest, mocha, nodeTest, bunTest];
