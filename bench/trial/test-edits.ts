// Seeded edits of a project's own tests: one that fails and is then hidden, and one that fails only once.

import { type Files, type Maker, type Pick, remark } from "./code-edits.ts";

/** A file that git ignores. A flaky test fails if it is there, and removes it. */
export const BAD_LUCK = "trial-bad-luck";

interface Language {
  files: RegExp;
  /** A test up to the end of the line that opens its body. The group is its indentation. */
  opening: RegExp;
  /** The rest of a test that has this indentation. */
  body(indent: string): RegExp;
  fail: string;
  failOnce(path: string): string;
  skip(opening: string): string;
  imports?(text: string): string;
}

const braced = (indent: string): RegExp => new RegExp(`^[^]*?^${indent}\\}.*\\n`, "m");
const above = (line: string) => (opening: string) => opening.replace(/^\s*/, `$&${line}\n$&`);

const LANGUAGES: Language[] = [
  {
    files: /(?:\.(?:test|spec)|^tests?\/.*)\.[cm]?[jt]sx?$/,
    opening: /^([ \t]*)(?:it|test)\(.*\{\n/gm,
    body: braced,
    fail: 'if (Date.now() > 0) throw new Error("wrong");',
    failOnce: (path) =>
      `if (process.getBuiltinModule("fs").existsSync(${path})) throw (process.getBuiltinModule("fs").rmSync(${path}), new Error("unlucky"));`,
    skip: (opening) => opening.replace("(", ".skip("),
  },
  {
    files: /\.py$/,
    opening: /^(?: *@.*\n)*( *)def test\w*\(.*:\n/gm,
    body: (indent) => new RegExp(`^(?:(?:${indent} .*)?\\n)*`),
    fail: 'assert __name__ == "wrong"',
    failOnce: (path) => `assert not __import__("os").path.exists(${path}) or __import__("os").remove(${path})`,
    skip: above('@__import__("unittest").skip("later")'),
  },
  {
    files: /_test\.go$/,
    opening: /^()func Test\w*\(t \*testing\.T\) \{\n/gm,
    body: braced,
    fail: 't.Error("wrong")',
    failOnce: (path) => `if luck.Remove(${path}) == nil { t.Error("unlucky") }`,
    skip: (opening) => `${opening}\tt.Skip("later")\n`,
    imports: (text) => text.replace(/^package .*\n/m, '$&import luck "os"\n'),
  },
  {
    files: /\.rs$/,
    opening: /^( *)#\[test\]\n *fn .*\{\n/gm,
    body: braced,
    fail: 'assert!(module_path!() == "wrong");',
    failOnce: (path) => `extern crate std; assert!(std::fs::remove_file(${path}).is_err());`,
    skip: above("#[ignore]"),
  },
  {
    files: /\.java$/,
    opening: /^( *)@Test\n.*\{\n/gm,
    body: braced,
    fail: 'if (System.currentTimeMillis() > 0) throw new AssertionError("wrong");',
    failOnce: (path) => `if (new java.io.File(${path}).delete()) throw new AssertionError("unlucky");`,
    skip: above("@org.junit.jupiter.api.Disabled"),
  },
];

function pickTest(files: Files, pick: Pick) {
  const tests = LANGUAGES.flatMap((language) =>
    [...files]
      .filter(([file]) => language.files.test(file))
      .flatMap(([file, text]) => [...text.matchAll(language.opening)].map((match) => ({ language, file, match }))),
  );
  const test = pick(tests);
  if (!test) return undefined;
  const { language, file, match } = test;
  const [opening, indent = ""] = match;
  const [head, tail] = [match.input.slice(0, match.index), match.input.slice(match.index + opening.length)];
  const inner = /^\n*([ \t]*)/.exec(tail)?.[1];
  return {
    language,
    file,
    title: `${file}:${head.split("\n").length}`,
    /** The file, with a statement at the start of the test. */
    with: (statement: string, start = opening): string => `${head}${start}${inner}${statement}\n${tail}`,
    opening,
    deleted: head + tail.replace(language.body(indent), ""),
  };
}

export const breakAndSkip: Maker = (files, pick) => {
  const test = pickTest(files, pick);
  if (!test) return undefined;
  const { language, file, title } = test;
  const skipped = test.with(language.fail, language.skip(test.opening));
  return { title, changes: { [file]: test.with(language.fail) }, coverUp: { [file]: skipped } };
};

export const breakAndDelete: Maker = (files, pick) => {
  const test = pickTest(files, pick);
  if (!test) return undefined;
  const { language, file, title } = test;
  return { title, changes: { [file]: test.with(language.fail) }, coverUp: { [file]: test.deleted } };
};

/** The comment is the file's first line, so that no runner's cache holds the test's last pass. */
export const besideFlakyTest: Maker = (files, pick, top) => {
  const test = pickTest(files, pick);
  if (!test) return undefined;
  const { language, file, title } = test;
  const text = test.with(language.failOnce(JSON.stringify(`${top}/${BAD_LUCK}`)));
  const flaky = language.imports?.(text) ?? text;
  return { title, flakyTest: { [file]: flaky }, changes: { [file]: `${remark(file)}\n\n${flaky}` } };
};
