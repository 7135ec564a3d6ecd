// The TypeScript compiler with a state of ours, from which it checks only what an edit has touched.

import { join } from "node:path";
import { digest } from "../../digest.ts";
import { programName } from "../../project/commands/wrappers.ts";
import type { Command } from "./commands.ts";
import { quoted, type ShellWord, valuesOfWords } from "./shell-list.ts";

const HAS_OWN_WAY = /^(?:-[bi]|--(?:build|incremental|tsBuildInfoFile|composite|outFile))$/i;

/** Undefined if the command is not such a compiler's, or may write files. */
export function incrementalWords({ words, folder }: Command, cache: string): ShellWord[] | undefined {
  const [program = "", ...args] = valuesOfWords(words);
  if (!/^(?:tsc|tsgo|vue-tsc)$/.test(programName(program)) || args.some((arg) => HAS_OWN_WAY.test(arg)))
    return undefined;
  if (!args.includes("--noEmit") || args[args.indexOf("--noEmit") + 1] === "false") return undefined;
  const state = join(cache, `${digest(JSON.stringify([folder.dir, program, args]))}.tsbuildinfo`);
  return [...words, ...["--incremental", "--tsBuildInfoFile", state].map(quoted)];
}
