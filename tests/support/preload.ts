import { afterAll, afterEach } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { cleanUp } from "./system.ts";

// Reading extra certificates triples the time that Node takes to start. The one test that downloads puts them back.
if (process.env.NODE_EXTRA_CA_CERTS) process.env.TEST_EXTRA_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS;

// The caller's variables would change what is tested: $NVIM is their own editor, and under $CI Vite takes no keys.
// Only those stay that find programs and packages.
const NEEDED =
  /^(?:PATH|HOME|TMPDIR|XDG_DATA_HOME|OVERSEER_NVIM_PATH|TEST_\w+|npm_config_(?!local_prefix)\w+|\w+_proxy)$/i;
for (const name of Object.keys(process.env)) if (!NEEDED.test(name)) delete process.env[name];

// Supervisors and checks of the tests never meet the caller's own.
process.env.OVERSEER_MCP_DIR = mkdtempSync("/tmp/omcp-sockets-");
process.env.XDG_STATE_HOME = `${process.env.OVERSEER_MCP_DIR}/state`;
afterAll(() => rmSync(process.env.OVERSEER_MCP_DIR, { recursive: true, force: true }));

afterEach(cleanUp, 30_000);
