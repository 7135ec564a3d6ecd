import type { Ecosystem } from "../ecosystem.ts";
import { cargo } from "./cargo.ts";
import { deno } from "./deno.ts";
import { go } from "./go.ts";
import { just } from "./just.ts";
import { gradle, maven } from "./jvm.ts";
import { make } from "./make.ts";
import { node } from "./node.ts";
import { procfile } from "./procfile.ts";
import { python } from "./python.ts";
import { typescript } from "./typescript.ts";

/** Of two routes to the same check, the earlier one is suggested. */
export const ECOSYSTEMS: Ecosystem[] = [node, deno, just, make, procfile, typescript, python, go, cargo, maven, gradle];
