// Plays edits, builds and events to a ledger, with no process and no clock.

import { mentionOf, takeEvent } from "../../src/blame/authors.ts";
import { record } from "../../src/blame/compare.ts";
import { addChanges, nameEdit } from "../../src/blame/edit-log.ts";
import { faultOf, keysOf, PLACELESS } from "../../src/blame/error-id.ts";
import { emptyLedger } from "../../src/blame/model.ts";
import { assign, markTold, newsAfterEdit, newsAtFinish } from "../../src/blame/unreported.ts";

/** An error is written `file:message`, and a failure with no place `failing`. `a/x` is a subagent of `a`. */
export function story() {
  const ledger = emptyLedger();
  const contents = new Map();
  let now = 1_000_000;
  let standing = [];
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
      const faults = errors.map((text) =>
        text === "failing" ? PLACELESS : faultOf(text.split(":")[0], { message: text.split(":")[1] }),
      );
      record(ledger, "tsc", { startedAt, readUntil: startedAt, endedAt: tick(), faults, ...more });
      standing = keysOf(faults).map((key, index) => ({ lane: "tsc", key, text: errors[index] }));
    },
    blames: (agent) => assign(ledger, agent, standing).map(({ error, blame }) => `${blame} ${error.text}`),
    told: (agent) => hear(agent, newsAfterEdit(ledger, agent, standing), "told"),
    held: (agent) => hear(agent, newsAtFinish(ledger, agent, standing), "held"),
  };
}
