// catalogue.json has the arguments of every released tool, and the flags of every released command.

import { expect, test } from "bun:test";
import { connect } from "../support/client.ts";
import { MARKERS } from "../support/puppet.ts";
import { cli } from "../support/system.ts";
import RELEASED from "./catalogue.json" with { type: "json" };

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];

/** The ways in which `now` refuses an input that `before` took, or reads it differently. */
function narrowings(before, now, path: string): string[] {
  if (now === undefined) return [`${path} is gone`];
  // A default may stand in the description instead.
  const stated = { default: Number(/\(default (\d+)/.exec(now.description)?.[1]), ...now };
  const changed = ["type", "default", "pattern"].filter((key) => key in before && before[key] !== stated[key]);
  const tightened = [
    ...LOWER_BOUNDS.filter((key) => now[key] > (before[key] ?? -Infinity)),
    ...UPPER_BOUNDS.filter((key) => now[key] < (before[key] ?? Infinity)),
  ];
  const refused = now.enum ? (before.enum ?? ["other values"]).filter((value) => !now.enum.includes(value)) : [];
  const required = (now.required ?? []).filter((name) => !before.required?.includes(name));
  return [
    ...[...changed, ...tightened].map((key) => `${path}: ${key} was ${before[key]}, and is ${now[key]}`),
    ...refused.map((value) => `${path} refuses ${value}`),
    ...required.map((name) => `${path} requires ${name}`),
    ...Object.entries(before.properties ?? {}).flatMap(([name, property]) =>
      narrowings(property, now.properties?.[name], `${path}.${name}`),
    ),
    ...["items", "additionalProperties"].flatMap((key) =>
      before[key]?.type && now[key] !== undefined ? narrowings(before[key], now[key], `${path}[]`) : [],
    ),
  ];
}

/** Each flag, with `<` where it takes a value. */
const flagsIn = (text: string) => text.match(/(?<=^ {2})(?:-\w, )?--[\w-]+(?: <)?/gm) ?? [];

test.each([
  ["overseer", ["--host", "local"]],
  ["watch", [...MARKERS, "--", "cat"]],
])("every released tool of the %s server takes what it took", async (server, args) => {
  const { tools } = await (await connect([server, ...args])).client.listTools();
  const schemaOf = (name: string) => tools.find((tool) => tool.name === name)?.inputSchema;
  const released = Object.entries(RELEASED.tools[server]);
  expect(released.flatMap(([name, schema]) => narrowings(schema, schemaOf(name), name))).toEqual([]);
});

test.each(Object.entries(RELEASED.flags))("%s has the flags that it had", async (command, flags) => {
  const words = command.split(" ").slice(1);
  const { stdout } = await cli([...words, "-h"]);
  expect(stdout).toStartWith(`Usage: ${command}`);
  expect(flagsIn(stdout)).toEqual(expect.arrayContaining(flags));
});
