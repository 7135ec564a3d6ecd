import { expect, test } from "bun:test";
import { connect } from "../support/client.ts";
import { MARKERS } from "../support/puppet.ts";
import { start } from "../support/system.ts";
import { CURRENT, RELEASED, withRelease } from "./released.ts";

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

async function schemas(command: string[], args: string[]) {
  const { tools } = await (await connect(args, { command })).client.listTools();
  return Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema]));
}

const help = async (command: string[], ...words: string[]) => (await start([...command, ...words, "-h"]).done).stdout;
const commandsIn = (text: string) => /^Commands:\n((?:.+\n)+)/m.exec(text)?.[1].match(/(?<=^ {2})\w+/gm) ?? [];
/** Each flag, with `<` where it takes a value. */
const flagsIn = (text: string) => text.match(/(?<=^ {2})(?:-\w, )?--[\w-]+(?: <)?/gm) ?? [];

withRelease("the released catalogue", () => {
  test.each([
    ["overseer", 9, ["--host", "local"]],
    ["watch", 6, [...MARKERS, "--", "cat"]],
  ])("every tool of the %s server takes what it took", async (server, count, args) => {
    const [before, now] = await Promise.all([RELEASED, CURRENT].map((one) => schemas(one, [server, ...args])));
    expect(Object.keys(before)).toHaveLength(count);
    expect(Object.keys(before).flatMap((name) => narrowings(before[name], now[name], name))).toEqual([]);
  });

  test("every command has the flags that it had", async () => {
    const commands = commandsIn(await help(RELEASED)).filter((name) => name !== "help");
    expect(commands).toHaveLength(10);
    expect(commandsIn(await help(CURRENT))).toEqual(expect.arrayContaining(commands));
    for (const words of [[], ...commands.map((name) => [name])]) {
      const [before, now] = await Promise.all([RELEASED, CURRENT].map((one) => help(one, ...words).then(flagsIn)));
      expect(before).toContain("-h, --help");
      expect({ words, flags: now }).toEqual({ words, flags: expect.arrayContaining(before) });
    }
  });
});
