import { isEndless } from "../../shell/endless.ts";
import type { Hazard } from "../ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Step } from "./steps.ts";
import { wrapped } from "./wrappers.ts";

const DATABASE_SCRIPT =
  /^(?:migrate|seed)\b(?!.*(?:check|status|lint))|\b(?:db|database)[:_-](?:reset|drop|wipe|migrate|push|seed)\b|\b(?:reset|drop|wipe|migrate|seed)[:_-]?(?:db|database)\b/;

/** Each pattern is tried on a step's words, joined by spaces and with one at the end. */
const HAZARDS: Partial<Record<Hazard, RegExp[]>> = {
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
  "wipes or migrates a database": [
    /^(?:dropdb|createdb|dropuser|pg_restore|mongorestore|dbmate|flyway|liquibase|goose|sqitch|node-pg-migrate|db-migrate|migrate-mongo|graphile-migrate|umzug) /,
    /^(?:prisma|zenstack) (?:.* )?(?:migrate (?!status |diff )|db (?:push|seed|execute) )/,
    /^(?:drizzle-kit|alembic|aerich|atlas|supabase|sqlx|cargo sqlx|diesel|migrate|sql-migrate|flask db|dotnet ef|wrangler d1) (?:.* )?(?:push\S*|migrate|up|down|upgrade|downgrade|apply|reset|drop|run|redo|revert|setup|update|execute) /,
    // The tasks of Rails, Sequelize, Knex, TypeORM, Laravel, Doctrine and Ecto.
    /^(?:\S+ ){1,6}(?:doctrine:)?(?:db|database|migrate|migrations?|schema|seed|fixtures|ecto)[:.](?:test:)?(?:migrate|reset|drop|create|setup|prepare|purge|seed|wipe|push|sync|load|schema|truncate|fresh|refresh|latest|rollback|run|revert|up|down|update)(?:[:_]\S+)? /,
    /^(?:\S+ )?(?:\S*manage(?:\.py)?|django(?:-admin)?|\S*artisan) (?:migrate(?! .*--(?:check|plan) )|flush|loaddata|reset_db|reset_schema) /,
    /^(?:psql|mysql|mysqladmin|mariadb|sqlite3|mongo|mongosh|redis-cli|valkey-cli) (?:.*\b(?:drop\w*|truncate|delete\w*|alter|flush(?:all|db))\b|(?:.* )?(?:-f|--file)[ =])/is,
    /^(?:mvnw?|gradlew?) (?:.* )?(?:flyway|liquibase):?(?:clean|migrate|update|dropAll) /i,
    /^(?:docker[ -]compose (?:.* )?down (?:.* )?(?:-v|--volumes)|docker volume (?:rm|prune)) /,
    /^(?:rm|rimraf) (?:.* )?(?!\S*(?:test|te?mp|cov))\S+\.(?:db|sqlite3?) /,
    /^(?:node|tsx|ts-node|bun|python3?) (?:-\S+ )*(?!\S*(?:test|spec))(?:\S*\/)?(?:migrate|seed|(?:reset|drop|wipe)[-_]?(?:db|database)|db[-_/](?:reset|drop|wipe|seed|migrate))\.\w+ /i,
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
  "fails on any uncommitted edit": [
    /^git (?:\S+ )*?diff(?:-index|-files)? (?!.*--no-index )(?:.* )?--(?:exit-code|quiet) /,
    /^git (?:\S+ )*?status (?:.* )?(?:--porcelain\S*|--short|-s) /,
  ],
};

function listedHazard(words: string[]): string | undefined {
  const line = `${words.join(" ")} `;
  return Object.entries(HAZARDS).find(([, patterns]) => patterns.some((pattern) => pattern.test(line)))?.[0];
}

/** The command that a program of the project's own may be given to start, as in `node with-env.js karma start`. */
function handedOn([program = "", script = "", ...rest]: string[]): string[] {
  return /^(?:node|tsx)$/.test(program) && /\.[cm]?[jt]s$/.test(script) ? (wrapped(rest) ?? rest) : [];
}

/** Why a check must not have this step, if it must not. */
export function hazardOf({ words, folder, via }: Step): string | undefined {
  // A check has CI=1, with which a bare vitest runs once.
  const endless = words.join(" ") !== "vitest" && isEndless(words) ? "serves or watches" : undefined;
  // A script's name says what a program that is not known may not.
  const named = via.some((one) => typeof one !== "string" && DATABASE_SCRIPT.test(one.name));
  return (
    listedHazard(words) ??
    listedHazard(handedOn(words)) ??
    endless ??
    (named ? "wipes or migrates a database" : undefined) ??
    ECOSYSTEMS.map(({ hazard }) => hazard?.(words, folder)).find(Boolean)
  );
}
