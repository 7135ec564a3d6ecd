import * as v from "valibot";

export const MAX_WAIT_MS = 120_000;

export function text(description: string) {
  return v.pipe(v.string(), v.description(description));
}

export function flag(description: string, fallback: boolean) {
  return v.optional(v.pipe(v.boolean(), v.description(description)), fallback);
}

export function texts(description: string) {
  return v.pipe(v.array(v.string()), v.description(description));
}

export function choice<const Options extends readonly string[]>(options: Options, description: string) {
  return v.pipe(v.picklist(options), v.description(description));
}

export function integer(description: string, min: number, max?: number) {
  const range = max === undefined ? `at least ${min}` : `from ${min} to ${max}`;
  const message = `must be a whole number, ${range}`;
  const limit = max ?? Number.MAX_SAFE_INTEGER;
  return v.pipe(
    v.number(message),
    v.integer(message),
    v.check((value) => value >= min && value <= limit, message),
    v.description(description),
  );
}
