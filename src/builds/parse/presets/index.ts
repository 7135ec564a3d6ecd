import { JAVASCRIPT } from "./javascript.ts";
import { OTHERS } from "./others.ts";
import type { Preset } from "./preset.ts";
import { SERVERS } from "./servers.ts";

export const PRESETS: Record<string, Preset> = { ...JAVASCRIPT, ...OTHERS, ...SERVERS };

/** Those that a user can ask for. */
export const PRESET_NAMES: string[] = Object.entries(PRESETS).flatMap(([name, { beside, formOf }]) =>
  beside || formOf ? [] : name,
);
