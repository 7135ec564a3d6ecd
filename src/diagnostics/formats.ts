// The lists of formats that presets choose from.

import * as js from "./tools/javascript.ts";
import * as others from "./tools/others.ts";
import { JEST, RUNNERS, type Runner, VITEST } from "./tools/runners.ts";
import type { Shape } from "./tools/shape.ts";

export type Format = Shape | Runner;

export { esbuild, rolldown, rollup, stack, typescript, webpack } from "./tools/javascript.ts";
export { gcc } from "./tools/others.ts";
export const vitest: Format[] = VITEST;
export const jest: Format[] = [JEST];
export const bun: Format[] = [...js.stack, ...RUNNERS];
export const deno: Format[] = [...js.deno, ...RUNNERS];

/** The errors that any tool may print, and a test too. */
export const SHAPES: Shape[] = [
  ...js.typescript,
  others.mypy,
  others.gcc,
  ...others.go,
  ...others.ruby,
  js.biome,
  ...others.ruff,
  others.bare,
  ...others.rust,
  js.esbuild,
  js.eslint,
  ...js.webpack,
  ...others.python,
  ...others.native,
  others.maven,
  js.miette,
  js.svelte,
  js.babel,
  others.unformatted,
  ...js.devServers,
  ...js.stack,
];

/** For output that may come from any tool. */
export const GENERAL_FORMATS: Format[] = [...SHAPES, ...RUNNERS];
