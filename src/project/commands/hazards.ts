import { isEndless } from "../../shell/endless.ts";
import type { Hazard } from "../ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Step } from "./steps.ts";

/** Each pattern is tried on a step's words, joined by spaces and with one at the end. */
const HAZARDS: Record<Hazard, RegExp[]> = {
  "rewrites files": [
    / --(?:fix(?:-only)?|write|apply(?:-unsafe)?|in-place|auto-?correct(?:-all)?|bless)(?:=true)? (?!false )/,
    / --(?:update-?[sS]napshots?|snapshot-update|test-update-snapshots) /,
    /^(?:jest|vitest|ava|react-scripts|bun test|go test) (?:.* )?(?:-u|--?update) /,
    /^(?:prettier|gofmt|gofumpt|goimports|golines|shfmt|codespell|typos) (?:.* )?-[ls]*w[ls]* /,
    /^(?:sed|perl|clang-format|autopep8|yapf|autoflake) (?:.* )?-p?i\S* /,
    /^find (?=.* -exec).* -[wi] /,
    /^rubocop (?:.* )?-[aA] /,
    /^(?:black|isort|ruff format|rustfmt|cargo (?:\+\S+ )?fmt|deno fmt|stylua|oxfmt|terraform fmt|mix format) (?!(?:.* )?(?:--?check\S*|--diff|-c) )/,
    /^(?:go (?:fmt|fix|generate|get|mod tidy(?! -diff))|cargo fix|dprint fmt|golangci-lint fmt|gts fix|pyupgrade) /,
    /^(?:pre-commit|prek|lint-staged) /,
    /^vue-cli-service lint (?!.*--no-fix )/,
    /^(?:mvnw?|gradlew?) .*(?:[sS]potless:?[aA]pply|[fF]ormat) /,
    /^git (?:add|commit|checkout|restore|reset|clean|stash|pull|apply) /,
  ],
  "deploys or publishes": [
    /^(?:git|docker|podman) push /,
    /^(?:npm|pnpm|yarn|bun|deno|jsr|cargo|poetry|uv|flit|hatch|lerna|changeset|vsce) (?:npm )?publish (?!.*--dry-run )/,
    /^(?:wrangler|firebase|netlify|fly|flyctl|serverless|sls|cdk|sam|sst|mvnw?|gradlew?) (?:.* )?(?:deploy|publish) /,
    /^(?:(?:terraform|tofu|kubectl|pulumi|helm) (?:apply|destroy|delete|up|install|upgrade)|twine upload) /,
    /^(?:vercel|gh-pages|semantic-release|release-it|np|surge|ssh|scp|sftp|aws|gcloud|heroku|codecov|coveralls|chromatic) /,
    /^rsync .* [^\s/]+:/,
    /^(?:deploy|publish)\b|^release(?:\.\w+)? |^(?:node|tsx|bun|python3?|sh|bash) (?:\.\/)?(?:scripts?\/)?(?:deploy|publish|release)\.\w+ /,
  ],
  "drives a browser": [
    /^(?:playwright|cypress|karma|wdio|testcafe|nightwatch|protractor|web-test-runner|wtr|testem|test-storybook) /,
    /^(?:(?:ng|ember) (?:test|e2e)|wasm-pack test(?!.* --node)|open|xdg-open|xvfb-run|airtap|zuul|mochify) /,
    /^vitest (?:.* )?--(?:browser|ui)\b(?!\S*=false)/,
    /^cover .*-html(?!.* -o )/,
  ],
  "serves or watches": [
    / --(?:watch(?:All)?|looponfail|continuous)(?:=true)? (?!false )/,
    /^(?:vitest|mocha|ava|tap) (?:.* )?(?:-w|watch|dev) /,
    /^(?:start-server-and-test|start-test|server-test|http-server|live-server|serve|wait-on|onchange|chokidar|entr) /,
    /^(?:docker|podman|docker-compose) (?:.* )?(?:up|run|start) /,
  ],
};

/** Why a check must not have this step, if it must not. */
export function hazardOf(step: Step): string | undefined {
  const line = `${step.words.join(" ")} `;
  const listed = Object.entries(HAZARDS).find(([, patterns]) => patterns.some((pattern) => pattern.test(line)))?.[0];
  // A check has CI=1, with which a bare vitest runs once.
  const endless = line !== "vitest " && isEndless(step.words) ? "serves or watches" : undefined;
  return listed ?? endless ?? ECOSYSTEMS.map(({ hazard }) => hazard?.(step.words, step.folder)).find(Boolean);
}
