const URL_IN_TEXT = /\bhttps?:\/\/[^\s"'`<>│]{1,500}/g;
const LOCAL = /^https?:\/\/(?:localhost|127\.|0\.0\.0\.0|\[::1?\])/;
const MAX_URLS = 5;

/** Collects the first few distinct URLs of some output. This machine's own come first. */
export class Urls {
  readonly #local = new Set<string>();
  readonly #other = new Set<string>();

  scan(lines: string[]): void {
    for (const line of lines) {
      if (!line.includes("://")) continue;
      for (const [found] of line.matchAll(URL_IN_TEXT)) {
        const url = found.replace(found.includes("[") ? /[.,;:!)]+$/ : /[.,;:!)\]]+$/, "");
        const group = LOCAL.test(url) ? this.#local : this.#other;
        if (group.size < MAX_URLS) group.add(url);
      }
    }
  }

  list(): string[] {
    return [...this.#local, ...this.#other].slice(0, MAX_URLS);
  }
}
