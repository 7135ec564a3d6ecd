import { expect, test } from "bun:test";
import { mask, secretsIn, secretsOfEnvFiles } from "../../src/tasks/secrets.ts";
import { project } from "../support/system.ts";

test("variables and entries of .env files are masked by their names, and passwords in any URL", () => {
  const dir = project({
    ".env": 'export API_TOKEN="from-dot-env" # note\nPORT=123456\n',
    ".env.local": "DATABASE_URL=postgres://app:p%40ss-word@localhost/db\n",
    ".env.d/folder": "",
  });
  const env = {
    DB_PASS: "exported",
    MYSQL_PWD: "of-mysql",
    GOOGLE_CREDENTIALS: "a-credential",
    PWD: "/a/folder",
    BYPASS: "always",
  };
  const secrets = [...secretsIn(env), ...secretsOfEnvFiles([dir, `${dir}/missing`])];
  expect(mask("from-dot-env exported of-mysql a-credential p@ss-word redis://:x@y@host:1/0", secrets)).toBe(
    "[masked] [masked] [masked] [masked] [masked] redis://:[masked]@host:1/0",
  );
  const harmless = "123456 /a/folder always http://localhost:3000/@vite/client git@host:a/b";
  expect(mask(harmless, secrets)).toBe(harmless);
});

test.each([
  ["API_TOKEN=sk-0123456789abcdefghij", "'sk-0123...cdefghij' == 'x'", "'[masked]...[masked]' == 'x'"],
  ["SMTP_PASSWORD=hash#tail77", "got hash#tail77", "got [masked]"],
  [String.raw`DB_PASS='back\slash"77'`, String.raw`'back\\slash"77' "back\\slash\"77"`, `'[masked]' "[masked]"`],
  ["DB_PASS=a+b/c=77", "?p=a%2Bb%2Fc%3D77", "?p=[masked]"],
  ["", "postgres://u:sl/ash99@db/app", "postgres://u:[masked]@db/app"],
])("with %j, %j is masked", (file, printed, shown) => {
  expect(mask(printed, secretsOfEnvFiles([project({ ".env": file })]))).toBe(shown);
});
