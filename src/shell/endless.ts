import { basename } from "node:path";

/** Whether a program, given these arguments, runs until it is stopped. */
type Rule = (args: string[]) => boolean;

// Each wrapper, such as `npx`, copies the words after it, so the work grows with the square of their number.
const MAX_ARGUMENTS = 1000;
const FINITE_FLAG = /^(?:-h|--help|--version|--dry-run|--no-watch\w*|--watch(?:All)?=(?:false|0)|--run|--once|--ci)$/;
const ENDLESS_SCRIPT = /^(?:dev|serve|watch|start:dev|dev:server|watch:.+|.+:watch)$/;
// Options of the package managers whose value could be taken for the script.
const TAKES_VALUE = /^(?:--prefix|--filter|--workspace|--cwd|--dir|--package|-C|-F|-p)$/;

const has = (args: string[], flag: RegExp): boolean =>
  args.some((arg, index) => flag.test(arg) && args[index + 1] !== "false");
const positional = (args: string[]): string[] => args.filter((arg) => !arg.startsWith("-"));
const watching: Rule = (args) => has(args, /^--watch(?:All)?(?:=true)?$/);
const shortWatching: Rule = (args) => watching(args) || has(args, /^-w$/);
const subcommand =
  (names: RegExp): Rule =>
  (args) =>
    names.test(args[0] ?? "");
/** Options only count before the script: after it they are the script's own. */
const leading = (args: string[]): string[] =>
  args.slice(
    0,
    args.concat("").findIndex((arg) => !arg.startsWith("-")),
  );

/** The arguments from the first that is neither an option nor an option's value. */
function afterOptions(args: string[], takesValue = TAKES_VALUE): string[] {
  const [first = "", ...rest] = args;
  return first.startsWith("-") ? afterOptions(takesValue.test(first) ? rest.slice(1) : rest, takesValue) : args;
}

function script([name = "", ...args]: string[]): boolean {
  return ENDLESS_SCRIPT.test(name) || (/^(?:test|build)$/.test(name) && watching(args));
}

/** pnpm, yarn and bun also run a script or an installed program by its bare name. */
const packageManager: Rule = (all) => {
  const args = afterOptions(all);
  const [verb = "", ...rest] = args;
  if (verb === "workspace") return packageManager(rest.slice(1));
  const target = /^(?:run|exec|dlx|x)$/.test(verb) ? afterOptions(rest) : args;
  return script(target) || isEndless(target);
};

const npm: Rule = (all) => {
  const takesValue = /^(?:--prefix|--workspace|--package|-w)$/;
  const args = afterOptions(all, takesValue);
  const [verb = "", ...rest] = args;
  if (/^(?:exec|x)$/.test(verb)) return isEndless(afterOptions(rest, takesValue));
  return /^run(?:-script)?$/.test(verb) ? script(afterOptions(rest, takesValue)) : verb === "test" && script(args);
};

const runner: Rule = (args) => isEndless(afterOptions(args));
const wrapper: Rule = (args) => isEndless(args.slice(args.concat("").findIndex((arg) => !/^\w+=/.test(arg))));
const python: Rule = (args) =>
  /^(?:-m http\.server|(?:\S*\/)?manage\.py runserver)(?: |$)/.test(args.join(" ")) ||
  (args[0] === "-m" && isEndless(args.slice(1)));
/** A server, unless a flag makes it a daemon or only checks its configuration. */
const server =
  (finite: RegExp): Rule =>
  (args) =>
    !args.some((arg) => finite.test(arg));
const after =
  (verb: string): Rule =>
  ([first, ...args]) =>
    first === verb && isEndless(afterOptions(args, /^(?:--with|--package|--project|--directory|--python|-p)$/));

const compose: Rule = (all) => {
  const [verb, ...args] = afterOptions(
    all,
    /^(?:-f|--file|-p|--project-name|--profile|--env-file|--project-directory)$/,
  );
  const returns =
    /^(?:-[a-zA-Z]*d[a-zA-Z]*|--detach|--wait|--no-start|--abort-on-container-\w+|--exit-code-from)(?:=.*)?$/;
  return (
    verb === "watch" || (verb === "up" && server(returns)(args)) || (verb === "logs" && has(args, /^(?:-f|--follow)$/))
  );
};

/** turbo and nx run a script in every package. */
const monorepo: Rule = (all) => {
  const [verb = "", ...args] = afterOptions(all);
  const targets =
    verb === "run"
      ? afterOptions(args).slice(0, 1)
      : verb === "run-many"
        ? args.filter((_, index) => /^(?:-t|--targets?)$/.test(args[index - 1] ?? ""))
        : [verb];
  return (
    !has(all, /^--(?:dry|graph)/) &&
    targets.some((target) => script([target]) || script([target.replace(/.*[#:]/, "")]))
  );
};

const RULES: Record<string, Rule> = {
  npm,
  pnpm: packageManager,
  yarn: packageManager,
  bun: (args) => has(leading(args), /^--(?:watch|hot)$/) || packageManager(args),
  npx: runner,
  bunx: runner,
  pnpx: runner,
  env: wrapper,
  exec: wrapper,
  nohup: wrapper,
  "cross-env": wrapper,
  tsc: shortWatching,
  "vue-tsc": shortWatching,
  rollup: shortWatching,
  // An agent's shell has no input. A plain --watch then ends, and a bare vitest runs once.
  esbuild: (args) => has(args, /^--watch=forever$/),
  jest: watching,
  mocha: watching,
  vitest: (args) => args[0] !== "run" && (/^(?:watch|dev)$/.test(args[0] ?? "") || shortWatching(args)),
  vite: (args) =>
    args[0] === "build"
      ? shortWatching(args)
      : /^(?:dev|serve|preview|--port|--host|--open)?$/.test(args[0]?.split("=")[0] ?? "") && !args.includes("build"),
  webpack: (args) => /^(?:serve|watch)$/.test(args[0] ?? "") || shortWatching(args),
  nodemon: (args) => positional(args).length > 0 && !args.includes("--exitcrash"),
  node: (args) => watching(leading(args)),
  tsx: subcommand(/^watch$/),
  deno: ([verb = "", ...args]) =>
    verb === "task" ? script(args) : /^(?:run|test|check)$/.test(verb) && watching(leading(args)),
  next: subcommand(/^(?:dev|start)$/),
  nuxt: subcommand(/^dev$/),
  astro: subcommand(/^(?:dev|preview)$/),
  ng: subcommand(/^serve$/),
  cargo: subcommand(/^watch$/),
  watchexec: (args) => args.includes("--") && !args.includes("-1"),
  turbo: monorepo,
  nx: monorepo,
  nest: (args) => args[0] === "start" || (args[0] === "build" && shortWatching(args)),
  storybook: subcommand(/^dev$/),
  wrangler: subcommand(/^dev$/),
  docker: ([verb, ...args]) => verb === "compose" && compose(args),
  podman: ([verb, ...args]) => verb === "compose" && compose(args),
  "docker-compose": compose,
  "redis-server": server(/^(?:--daemonize|-v|--test-memory|--check-system)$|\.conf$/),
  "valkey-server": server(/^(?:--daemonize|-v|--test-memory|--check-system)$|\.conf$/),
  mongod: server(/^(?:--fork|--repair|--shutdown|--config|-f)$/),
  memcached: server(/^-[dV]$/),
  uvicorn: (args) => positional(args).length > 0,
  gunicorn: (args) => positional(args).length > 0 && server(/^(?:-D|--daemon|--check-config|--print-config)$/)(args),
  flask: (args) => afterOptions(args, /^(?:--app|-A|--env-file|-e)$/)[0] === "run",
  fastapi: subcommand(/^(?:dev|run)$/),
  ptw: () => true,
  ruff: shortWatching,
  uv: after("run"),
  poetry: after("run"),
  bundle: after("exec"),
  rails: (args) => /^(?:s|server)$/.test(args[0] ?? "") && server(/^(?:-d|--daemon)$/)(args),
  php: (args) => args[0] === "-S" || (args[0] === "artisan" && args[1] === "serve"),
  hugo: subcommand(/^serve?r?$/),
  air: (args) => args.length === 0 || args[0] === "-c",
  python,
  python3: python,
};

/** Whether these words clearly start something that does not exit. In doubt, they do not. */
export function isEndless([program = "", ...args]: string[]): boolean {
  if (args.length > MAX_ARGUMENTS) return false;
  const name = basename(program).replace(/(?<=.)@[^/]*$/, "");
  if (!Object.hasOwn(RULES, name) || args.some((arg) => FINITE_FLAG.test(arg))) return false;
  return RULES[name]?.(args) ?? false;
}
