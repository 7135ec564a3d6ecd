// Scores texts by the rare words that they share with an edit, as a search engine would (BM25).

const SATURATION = 1.5;
const LENGTH_SHARE = 0.5;
const SLOTS = 1 << 16;
const IS_WORD = Uint8Array.from({ length: 256 }, (_, code) => Number(/[A-Za-z0-9_]/.test(String.fromCharCode(code))));

const mix = (hash: number, code: number): number => (Math.imul(hash, 31) + code) | 0;
const hashOf = (word: string): number => [...word].reduce((hash, letter) => mix(hash, letter.charCodeAt(0)), 0);

/** A test of `parseDate` may be named for it. */
function spellings(word: string): string[] {
  const capital = word.charAt(0).toUpperCase() + word.slice(1);
  return [word, `test_${word.replace(/^_/, "")}`, `test${capital}`, `Test${capital}`];
}

export class SharedWords {
  readonly #weights: number[];
  /** Words are told by their hashes, since making a string of each would take most of the time. */
  readonly #words = new Map<number, number>();
  readonly #mayBeWord = new Uint8Array(SLOTS);
  readonly #texts = new Map<string, { length: number; counts: Map<number, number> }>();

  constructor(weights: Map<string, number>) {
    this.#weights = [...weights.values()];
    for (const [index, word] of [...weights.keys()].entries()) {
      for (const hash of spellings(word).map(hashOf)) {
        if (!this.#words.has(hash)) this.#words.set(hash, index);
        this.#mayBeWord[hash & (SLOTS - 1)] = 1;
      }
    }
  }

  add(file: string, text: string): void {
    const counts = new Map<number, number>();
    const mayBeWord = this.#mayBeWord;
    for (let at = 0, hash = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (IS_WORD[code] === 1) hash = mix(hash, code);
      else if (hash !== 0) {
        const word = mayBeWord[hash & (SLOTS - 1)] === 1 ? this.#words.get(hash) : undefined;
        if (word !== undefined) counts.set(word, (counts.get(word) ?? 0) + 1);
        hash = 0;
      }
    }
    this.#texts.set(file, { length: text.length, counts });
  }

  /** From 0 to 1, which the best of these files gets. A word is rare if few of them have it. */
  scores(files: string[]): Map<string, number> {
    const texts = files.flatMap((file) => this.#texts.get(file) ?? []);
    const holders = this.#weights.map(() => 0);
    for (const { counts } of texts) for (const word of counts.keys()) holders[word] = (holders[word] ?? 0) + 1;
    const worth = holders.map(
      (count, word) => (this.#weights[word] ?? 0) * Math.log((texts.length + 1) / (count + 0.5)) ** 2,
    );
    const usualLength = texts.reduce((sum, { length }) => sum + length, 1) / texts.length;
    const scores = files.map((file) => {
      const { length = 0, counts = [] } = this.#texts.get(file) ?? {};
      const half = SATURATION * (1 - LENGTH_SHARE + (LENGTH_SHARE * length) / usualLength);
      let score = 0;
      for (const [word, count] of counts) score += ((worth[word] ?? 0) * count) / (count + half);
      return score;
    });
    const best = scores.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);
    return new Map(files.map((file, index) => [file, (scores[index] ?? 0) / best]));
  }
}
