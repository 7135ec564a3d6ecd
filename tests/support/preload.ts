import { afterEach } from "bun:test";
import { cleanUp } from "./system.ts";

// Tests never touch the editor that they may be run from.
delete process.env.NVIM;
afterEach(cleanUp, 30_000);
