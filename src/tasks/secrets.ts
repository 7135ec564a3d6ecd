// The values that are kept out of what reaches a model unasked.

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i;
// A shorter value is a setting such as "true", which would be masked all over a message.
const MIN_LENGTH = 6;
const MAX_LENGTH = 4000;
const MIN_PART = 4;
const MASK = "[masked]";
// Where a text has been shortened.
const CUT = /(\[… \d+ [^\]]*…\]|…)/;

export function secretsIn(env: Record<string, string>): string[] {
  const lines = Object.entries(env).flatMap(([name, value]) => (SECRET_NAME.test(name) ? value.split("\n") : []));
  return lines.filter((line) => line.trim().length >= MIN_LENGTH).map((line) => line.slice(0, MAX_LENGTH));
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
  const pieces = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, MASK), text).split(CUT);
  return pieces
    .map((piece, index) => (index % 2 === 0 && pieces.length > 1 ? longestFirst.reduce(maskEnds, piece) : piece))
    .join("");
}
