// Plays edits, builds and events to a ledger, with no process and no clock.

import { mentionOf, takeEvent } from "../../src/blame/authors.ts";
import { record } from "../../src/blame/compare.ts";
import { addChanges, nameEdit } from "../../src/blame/edit-log.ts";
import { faultOf, keysOf, PLACELESS } from "../../src/blame/error-id.ts";
import { enterStanding } from "../../src/blame/first-seen.ts";
import { emptyLedger } from "../../src/blame/model.ts";
import { editsIn } from "../../src/blame/timeline.ts";
import { assign, markTold, newsAfterEdit, newsAtFinish } from "../../src/blame/unreported.ts";
import { mix } from "../../src/digest.ts";
import { shiftOf } from "../../src/edits/content.ts";

const PATHS = [":!other"];

function faultIn(text) {
  if (text === "failing") return PLACELESS;
  const [file, test, message = ""] = text.split(/[#@]/);
  if (test !== undefined) return { ...faultOf(file, { test, message }), kind: test ? "test" : "load" };
  return faultOf(text.split(":")[0], { message: text.split(":")[1] });
}

/** An error is written `file:message`, and a failure with no place `failing`. `a/x` is a subagent of `a`. */
export function story() {
  const ledger = emptyLedger();
  const contents = new Map();
  let now = 1_000_000;
  let standing = [];
  const runs = [];
  const tick = () => {
    now += 100;
    return now;
  };
  const event = (agent, kind, more = {}) =>
    takeEvent(ledger, { kind, at: tick(), agent, session: agent.split("/")[0], ...more });
  const write = (path, after = `${now}`, more = {}) => {
    addChanges(ledger, [{ path, time: tick(), before: contents.get(path) ?? "first", after, ...more }]);
    contents.set(path, after);
    return now;
  };
  const hear = (agent, news, as) => {
    markTold(news, agent, as);
    return news.items.map(({ error, blame }) => `${blame} ${error.text}`);
  };
  return {
    ledger,
    event,
    write,
    wait(ms) {
      now += ms;
    },
    /** By an edit tool. */
    edit(agent, path, content) {
      const time = write(path, content);
      event(agent, "after");
      nameEdit(ledger, agent, path, time, false);
    },
    begin: (agent, ...names) => event(agent, "before", { isCall: true, mentions: names.map(mentionOf) }),
    shell(agent, path, content, more) {
      event(agent, "before", { isCall: true });
      write(path, content, more);
      event(agent, "after", { isCall: true });
    },
    build(errors, { during = () => {}, ...more } = {}) {
      const startedAt = tick();
      during();
      const faults = errors.map(faultIn);
      record(ledger, "tsc", { startedAt, readUntil: startedAt, endedAt: tick(), faults, ...more });
      standing = keysOf(faults).map((key, index) => ({ lane: "tsc", key, text: errors[index] }));
    },
    /** Words other than errors: `only=FILE` makes it a part, and the others say how it differs from this worktree now. */
    check(words) {
      const errors = words.filter((word) => /[:#]|^failing$/.test(word));
      const faults = errors.map(faultIn);
      const run = {
        at: tick(),
        content: words.includes("astray") ? "f" : editsIn(ledger.edits, PATHS).map(shiftOf).reduce(mix, "0"),
        dependencies: words.includes("installed") ? "others" : "usual",
        faults,
        covers: words
          .find((word) => word.startsWith("only="))
          ?.split("=")
          .slice(1),
        hasReport: faults.every(({ kind }) => kind),
        isElsewhere: words.includes("elsewhere"),
      };
      if (faults.length > 0 && !run.isElsewhere) enterStanding(ledger, "check", PATHS, run, runs);
      runs.push(run);
      standing = keysOf(faults).map((key, index) => ({ lane: "check", key, text: errors[index] }));
    },
    letGo(agent) {
      event(agent, "finish");
      ledger.agents.get(agent).letGoAt = now;
    },
    blames: (agent) => assign(ledger, agent, standing).map(({ error, blame }) => `${blame} ${error.text}`),
    told: (agent) => hear(agent, newsAfterEdit(ledger, agent, standing), "told"),
    held: (agent) => hear(agent, newsAtFinish(ledger, agent, standing), "held"),
  };
}
