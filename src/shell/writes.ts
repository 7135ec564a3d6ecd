// Whether a shell command can have made an edit that came while it ran.

import { type AndOr, type PipelineNode, parse, type Statement } from "unbash";
import { runsTests, wordsOf } from "./script.ts";

const ONLY_READS =
  /^(?:sleep|ls|cat|head|tail|wc|grep|rg|pwd|cd|echo|stat|du|df|ps|which|jq|cut|tr|nl|diff|date|find(?!.* -(?:exec|ok|delete|fprint|fls))|sed -n [\d,$]+p(?!.* -)|git (?:status|log|diff|show|blame|grep|ls-files|rev-parse)(?!.* --output))(?: |$)/;
const HARMLESS_REDIRECT = /\d?>&\d|[\d&]?> ?\/dev\/null/g;
const UPDATES_SNAPSHOTS = / (?:-u|--?update\S*|--snapshot-update|--fix\S*)(?: |$)/;

/** Undefined stands for anything but a plain command. */
function linesOf(node: Statement | PipelineNode | AndOr): (string | undefined)[] {
  if (node.type === "Command") return [wordsOf(node).join(" ")];
  if (node.type === "Statement") return linesOf(node.command);
  return node.type === "AndOr" || node.type === "Pipeline" ? node.commands.flatMap(linesOf) : [undefined];
}

/** Undefined for a command that may write any file. */
export function writesOf(source: string): "never" | "rarely" | undefined {
  if (source === "" || /[>`]|[$<]\(/.test(source.replace(HARMLESS_REDIRECT, ""))) return undefined;
  const { commands, errors = [] } = parse(source);
  const others = commands.flatMap(linesOf).filter((line) => line === undefined || !ONLY_READS.test(line));
  if (errors.length > 0 || others.some((line) => !line || !runsTests(line) || UPDATES_SNAPSHOTS.test(line)))
    return undefined;
  return others.length > 0 ? "rarely" : "never";
}
