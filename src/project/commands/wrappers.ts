import { basename } from "node:path";

/** Programs that run the rest of their words, each with its options that take a value. */
const WRAPPERS: [prefix: RegExp, takesValue?: RegExp][] = [
  [/^(?:npx|bunx|pnpx|(?:npm|pnpm|yarn|bun) (?:exec|dlx|x))$/, /^(?:-p|--package)$/],
  [/^(?:env|cross-env|exec|time|nice|command|xargs|corepack|shx)$/, /^-[unIP]$/],
  [/^(?:dotenv|env-cmd|dotenvx run)$/, /^-[efv]$/],
  [/^(?:nyc|c8)$/, /^(?:-[rxno]|--(?:reporter|exclude|include|require|lines|branches|functions|statements))$/],
  [
    /^(?:uvx|(?:uv|poetry|pdm|pipenv|hatch|pipx|coverage) run|bundle exec)$/,
    /^(?:-p|--(?:with|from|group|only-group|extra|package|python|env-file|source|omit|include|rcfile))$/,
  ],
  [/^(?:python[\d.]* -m|go tool)$/],
];

/** `node_modules/.bin/tsc` and `tsc@5` are both `tsc`. */
export function programName(word: string): string {
  return basename(word).replace(/(?<=.)@.*$|(?<=.)\.[cm]?js$/, "");
}

/** The command inside a wrapper such as `npx` or `uv run`, if this is one. */
export function wrapped([program = "", ...args]: string[]): string[] | undefined {
  if (program === "node" && args[0]?.includes("node_modules/")) return args;
  for (const [prefix, takesValue] of WRAPPERS) {
    const hasVerb = prefix.test(`${program} ${args[0]}`);
    if (!hasVerb && !prefix.test(program)) continue;
    let start = hasVerb ? 1 : 0;
    while (/^-|^\w+=/.test(args[start] ?? "")) start += takesValue?.test(args[start] ?? "") ? 2 : 1;
    return start < args.length && args[0] !== "-v" ? args.slice(start) : undefined;
  }
  return undefined;
}
