// The values that are kept out of what reaches a model unasked.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { escape as escapeUrl, unescape as unescapeUrl } from "node:querystring";
import { parseEnv } from "node:util";

// PWD by itself is the shell's directory, and PASS is also in words such as BYPASS.
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(?:^|_)(?:PASS|AUTH|CREDS?|PAT)$|_PWD?$|PGPASS$/i;
// People leave a slash in a password as it is. After a port, it begins the path.
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,200}:)(?:[^\s/]{1,500}|(?!\d*\/|[${])[^\s@"'?]{1,500})(?=@)/g;
// Some loaders end a bare value at a #, and others do not.
const BARE_WITH_HASH = /^(?:export )?(\w+)=([^\s"'#]*#\S*)/gm;
const MAX_ENV_FILE = 1024 * 1024;
// A shorter value is a setting such as "true", which would be masked all over a message.
const MIN_LENGTH = 6;
const MAX_LENGTH = 4000;
const MIN_PART = 4;
const MASK = "[masked]";
// Where a text has been shortened.
const CUT = /(\[… \d+ [^\]]*…\]|…|\.{3})/;

/** A program may print a URL's password by itself, decoded. */
function passwordsIn(value: string): string[] {
  return (value.match(URL_PASSWORD) ?? []).flatMap((password) => [password, unescapeUrl(password)]);
}

/** As it is, as a string's literal in JSON and in Python, and in a URL. */
const spellingsOf = (value: string): string[] => [
  value,
  JSON.stringify(value).slice(1, -1),
  value.replace(/[\\']/g, "\\$&"),
  value.replaceAll("\\", "\\\\"),
  escapeUrl(value),
];

export function secretsIn(env: Record<string, string | undefined>): string[] {
  const lines = Object.entries(env).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) ? value.split("\n") : passwordsIn(value),
  );
  const values = lines.filter((line) => line.trim().length >= MIN_LENGTH).map((line) => line.slice(0, MAX_LENGTH));
  return [...new Set(values.flatMap(spellingsOf))];
}

function secretsOfEnvFile(text: string): string[] {
  const bare = [...text.matchAll(BARE_WITH_HASH)].map(([, name, value]) => [name, value]);
  return [...secretsIn({ ...parseEnv(text) }), ...secretsIn(Object.fromEntries(bare))];
}

/** The secrets in the `.env*` files of some folders. */
export function secretsOfEnvFiles(folders: string[]): string[] {
  const orNone = (read: () => string[]): string[] => {
    try {
      return read();
    } catch {
      // What we cannot read, a check cannot print.
      return [];
    }
  };
  const paths = folders.flatMap((folder) =>
    orNone(() => readdirSync(folder).flatMap((name) => (name.startsWith(".env") ? join(folder, name) : []))),
  );
  return paths.flatMap((path) =>
    orNone(() => {
      const stats = statSync(path);
      // Reading a FIFO, as some password managers put there, would never end.
      return stats.isFile() && stats.size <= MAX_ENV_FILE ? secretsOfEnvFile(readFileSync(path, "utf8")) : [];
    }),
  );
}

/** A piece of text without the part of a secret at either of its ends. */
function maskEnds(piece: string, secret: string): string {
  let rest = piece;
  for (let length = Math.min(piece.length, secret.length - 1); length >= MIN_PART; length--) {
    if (rest.endsWith(secret.slice(0, length))) rest = rest.slice(0, -length) + MASK;
    if (rest.startsWith(secret.slice(-length))) rest = MASK + rest.slice(length);
  }
  return rest;
}

/** The text may have been cut in the middle of a secret, so a part of one beside a cut is masked too. */
export function mask(text: string, secrets: string[]): string {
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  const pieces = longestFirst
    .reduce((rest, secret) => rest.replaceAll(secret, MASK), text.replace(URL_PASSWORD, MASK))
    .split(CUT);
  return pieces
    .map((piece, index) => (index % 2 === 0 && pieces.length > 1 ? longestFirst.reduce(maskEnds, piece) : piece))
    .join("");
}
