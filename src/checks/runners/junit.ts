// Reads JUnit XML as a stream, one test case at a time.

import { SaxesParser } from "saxes";
import { chunksOf } from "./report-files.ts";

const MAX_TEXT = 100_000;

export type Attributes = Record<string, string | undefined>;

/** An element in a test case, such as `failure`, `error`, `skipped` or `system-out`. */
export interface CaseDetail {
  tag: string;
  attributes: Attributes;
  /** Its first 100,000 characters, with those of the elements in it. */
  text: string;
}

export interface JunitCase {
  attributes: Attributes;
  /** The `testsuite` elements around it, the outermost first. */
  suites: Attributes[];
  status: "passed" | "failed" | "skipped";
  ms?: number;
  /** Its first `failure` or `error`. */
  problem?: CaseDetail;
  details: CaseDetail[];
}

/** The `time` of a case or a suite. */
export function msOf({ time }: Attributes): number | undefined {
  const seconds = Number.parseFloat(time?.replaceAll(",", "") ?? "");
  return Number.isFinite(seconds) ? seconds * 1000 : undefined;
}

function caseOf(attributes: Attributes, suites: Attributes[], details: CaseDetail[]): JunitCase {
  const problem = details.find(({ tag }) => tag === "failure" || tag === "error");
  const isSkipped = details.some(({ tag }) => tag === "skipped");
  const status = problem ? "failed" : isSkipped ? "skipped" : "passed";
  return { attributes, suites, status, ms: msOf(attributes), problem, details };
}

/** Throws if the file is missing, too large, cut short or damaged, after visiting the cases before that point. */
export function readJunit(path: string, visit: (found: JunitCase) => void): void {
  const parser = new SaxesParser();
  let suites: Attributes[] = [];
  let details: CaseDetail[] | undefined;
  let depthInCase = 0;
  const addText = (text: string): void => {
    const detail = depthInCase > 0 ? details?.at(-1) : undefined;
    if (detail) detail.text += text.slice(0, MAX_TEXT - detail.text.length);
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("opentag", ({ name, attributes }) => {
    if (details) {
      if (++depthInCase === 1) details.push({ tag: name, attributes, text: "" });
    } else if (name === "testcase") details = [];
    else if (name === "testsuite") suites = [...suites, attributes];
  });
  parser.on("closetag", ({ name, attributes }) => {
    if (depthInCase > 0) depthInCase--;
    else if (details) {
      visit(caseOf(attributes, suites, details));
      details = undefined;
    } else if (name === "testsuite") suites = suites.slice(0, -1);
  });
  for (const chunk of chunksOf(path)) parser.write(chunk);
  parser.close();
}
