import { expect, test } from "bun:test";
import fc from "fast-check";
import { nameEdit } from "../../src/blame/edit-log.ts";
import { overall } from "../../src/blame/result.ts";
import { fromJson, toJson } from "../../src/checker/state-json.ts";
import { story } from "../support/story.ts";

/** Steps such as `c edits a.ts`, `user writes a.ts` or `build a.ts:x b.ts:y`. */
function play(steps: string) {
  const s = story();
  for (const step of steps.split("; ")) {
    const [who, verb, path, content] = step.split(" ");
    if (who === "build") s.build(step.split(" ").slice(1));
    else if (who === "check") s.check(step.split(" ").slice(1));
    else if (verb === "waits") s.wait(5000);
    else if (verb === "leaves") s.letGo(who);
    else if (verb === "edits") s.edit(who, path, content);
    else if (verb === "shells") s.shell(who, path, content);
    else if (verb === "pulls") s.shell(who, path, content, { isByGit: true });
    else if (verb === "renames") s.shell(who, content, "same", { renamedFrom: path });
    else if (verb === "writes") s.write(path, content);
    else if (verb === "completes") s.write(path, content, { since: s.ledger.lanes.get("tsc").now.startedAt - 50 });
    else if (verb === "begins") s.begin(who, ...(path ? [path] : []));
    else if (verb === "ends") s.event(who, "after", { isCall: true, isBackground: path === "detached" });
    else s.event(who, verb);
  }
  return s;
}

// What happens, and whose each error then is for agent c.
test.each([
  ["build; c edits a.ts; build z.ts:x", ["new z.ts:x"]],
  ["build; c shells a.ts; build z.ts:x", ["new z.ts:x"]],
  ["build a.ts:x; c edits a.ts; build a.ts:x z.ts:y", ["new z.ts:y", "old a.ts:x"]],
  ["c edits a.ts; build a.ts:x", ["unknown a.ts:x"]],
  // The last step of a save comes after the build that its first has set off.
  ["build; c begins; build z.ts:x; it completes a.ts; c ends; build z.ts:x", ["new z.ts:x"]],
  ["build; c begins; build z.ts:x; it writes a.ts; c ends; build z.ts:x", ["old z.ts:x"]],
  ["c begins; build z.ts:x; it completes a.ts; c ends; build z.ts:x", ["old z.ts:x"]],
  ["build; user writes a.ts; build a.ts:x; c edits a.ts; build a.ts:x", ["old a.ts:x"]],
  ["build; c edits b.ts; build; user writes a.ts; build a.ts:x", ["another's a.ts:x"]],
  ["build; c edits b.ts; build; d edits a.ts; build z.ts:x", ["another's z.ts:x"]],
  ["build; c edits b.ts; build; build z.ts:x", ["new z.ts:x"]],
  ["build; c edits b.ts; build; build; build z.ts:flaky", ["unknown z.ts:flaky"]],
  [
    "build; c edits a.ts; d edits b.ts; build a.ts:x b.ts:x z.ts:x",
    ["new a.ts:x", "unknown z.ts:x", "another's b.ts:x"],
  ],
  ["build; c edits a.ts; user writes b.ts; build a.ts:x b.ts:x", ["new a.ts:x", "unknown b.ts:x"]],
  ["build; c pulls b.ts; c edits a.ts; build b.ts:x", ["unknown b.ts:x"]],
  ["build; c pulls b.ts; build b.ts:x; c edits a.ts; build b.ts:x", ["old b.ts:x"]],
  ["build; c edits README.md; d edits a.ts; build z.ts:x", ["another's z.ts:x"]],
  ["build; c edits README.md; build z.ts:x", ["old z.ts:x"]],
  ["build; c edits README.md; build README.md:x", ["new README.md:x"]],
  ["build; d edits README.md; c edits a.ts; build z.ts:x", ["new z.ts:x"]],
  // Calls
  ["check; c begins; user writes a.ts; c waits; c ends; check a.ts:x", ["unknown a.ts:x"]],
  ["check; c begins a.ts; c waits; it writes a.ts; c ends; check a.ts:x", ["new a.ts:x"]],
  ["build; c begins; user writes a.ts; c prompt; build a.ts:x", ["old a.ts:x"]],
  ["build; c begins; user writes a.ts; c start; build a.ts:x", ["old a.ts:x"]],
  ["build; c begins; user writes a.ts; c prompt; c ends; build a.ts:x", ["new a.ts:x"]],
  ["build; c begins; user writes a.ts; c prompt; c begins; c ends; build a.ts:x", ["old a.ts:x"]],
  ["build; c begins; user writes a.ts; c finish; build a.ts:x", ["new a.ts:x"]],
  ["build; c begins; c begins; c ends; user writes a.ts; c ends; build a.ts:x", ["new a.ts:x"]],
  ["build; c begins; d edits a.ts; c ends; build a.ts:x", ["old a.ts:x"]],
  ["build; c begins; d begins; user writes a.ts; c ends; d ends; build a.ts:x", ["unknown a.ts:x"]],
  ["build; c begins a.ts; d begins b.ts; user writes a.ts; c ends; build a.ts:x", ["new a.ts:x"]],
  ["build; c begins; c ends detached; user writes a.ts; build a.ts:x", ["unknown a.ts:x"]],
  ["build; c begins; c ends detached; c finish; user writes a.ts; c prompt; build a.ts:x", ["old a.ts:x"]],
  ["build; c prompt; c/x edits a.ts; build a.ts:x", ["new a.ts:x"]],
  ["build; c prompt; c/x begins; c/y begins; user writes a.ts; build z.ts:x", ["new z.ts:x"]],
  // Errors that go and come
  ["build a.ts:x; c renames a.ts b.ts; build b.ts:x", ["old b.ts:x"]],
  ["build a.ts:x; c edits a.ts; build; c edits a.ts; build a.ts:x", ["new a.ts:x"]],
  ["build a.ts:x; c edits a.ts fixed; build; c edits a.ts first; build a.ts:x", ["old a.ts:x"]],
  ["build a.ts:x; user writes a.ts fixed; build; c edits a.ts first; build a.ts:x", ["new a.ts:x"]],
  ["build a.ts:x; c edits z.ts; build z.ts:syntax; c edits z.ts; build a.ts:x", ["old a.ts:x"]],
  ["build; c edits a.ts; build a.ts:x; d edits z.ts; build z.ts:syntax; d edits z.ts; build a.ts:x", ["new a.ts:x"]],
  ["build a.ts:x; d edits a.ts; build a.ts:y; c edits a.ts; build a.ts:x a.ts:y", ["new a.ts:x", "old a.ts:y"]],
  ["build a.ts:x; c edits a.ts; build a.ts:x a.ts:x; c edits a.ts; build a.ts:x", ["old a.ts:x"]],
  ["build a.ts:took_0x7f12ab34; c edits a.ts; build a.ts:took_0x7f99ab00", ["old a.ts:took_0x7f99ab00"]],
  ["build; c edits a.ts bad; build a.ts:x; c pulls a.ts first; build; c pulls a.ts bad; build a.ts:x", ["new a.ts:x"]],
  ["build failing; c edits a.ts; build failing", ["old failing"]],
  ["build failing; c edits a.ts; build a.ts:x", ["unknown a.ts:x"]],
  ["build a.ts:x; c edits a.ts; build failing", ["new failing"]],
])("%s", (steps, blames) => {
  expect(play(steps).blames("c")).toEqual(blames);
});

// The same for a check, which sees only some of the contents. `a.ts#t` is a test, `a.ts#` a file that does not load.
test.each([
  ["check; c edits a.ts; check a.ts:x", ["new a.ts:x"]],
  ["c edits a.ts; check a.ts:x", ["unknown a.ts:x"]],
  ["check; user writes b.ts; c edits a.ts; check a.ts:x", ["unknown a.ts:x"]],
  ["check; user writes other/b.py; c edits a.ts; check z.ts:x", ["new z.ts:x"]],
  ["check; user writes a.ts; c edits other/b.py; check a.ts:x", ["old a.ts:x"]],
  ["check; c edits README.md; check failing", ["new failing"]],
  ["check; c edits README.md; check t.js#readme", ["new t.js#readme"]],
  ["check; user writes README.md; c edits a.ts; check t.js#readme", ["unknown t.js#readme"]],
  // A test is known by its file and its name.
  ["check t.js#one@1; c edits a.ts; check t.js#one@2", ["old t.js#one@2"]],
  ["check t.js#one@no; c edits a.ts; check t.js#two@no", ["new t.js#two@no"]],
  ["check a/t.go#one; c edits b/b.go; check a/t.go#one b#", ["new b#", "old a/t.go#one"]],
  ["check t.js#one; c renames t.js u.js; check u.js#one", ["old u.js#one"]],
  // What an older error may have hidden
  ["check a.ts:lint; c edits a.ts; check t.js#one", ["unknown t.js#one"]],
  ["check t.js#; c edits a.ts; check t.js#one", ["unknown t.js#one"]],
  ["check a.ts:x; c edits z.ts; check z.ts:syntax", ["new z.ts:syntax"]],
  ["check a.ts:x; c edits z.ts; check z.ts:syntax; c edits z.ts; check a.ts:x", ["old a.ts:x"]],
  ["check a.ts:x b.ts:y; c edits a.ts; check b.ts:y z.ts:x", ["new z.ts:x", "old b.ts:y"]],
  // A result speaks for its content, whenever and wherever that was checked.
  ["check a.ts:x; c edits a.ts; check; c leaves; user writes a.ts first; c edits b.ts; check a.ts:x", ["old a.ts:x"]],
  ["check a.ts:x; c edits a.ts; check; c edits a.ts first; check a.ts:x", ["old a.ts:x"]],
  ["check a.ts:x; c edits a.ts; check; c edits a.ts; check a.ts:x", ["new a.ts:x"]],
  ["check; user writes b.ts; user writes b.ts first; c edits a.ts; check z.ts:x", ["new z.ts:x"]],
  ["check elsewhere a.ts:x; c edits b.ts; check a.ts:x z.ts:y", ["new z.ts:y", "old a.ts:x"]],
  ["check elsewhere astray; c edits b.ts; check z.ts:y", ["unknown z.ts:y"]],
  // Something that no known edit explains has changed too.
  ["check astray; c edits a.ts; check a.ts:x", ["unknown a.ts:x"]],
  ["check installed; c edits a.ts; check a.ts:x", ["unknown a.ts:x"]],
  ["check installed; c shells package.json; check a.ts:x", ["new a.ts:x"]],
  // A part says nothing of the other files.
  ["check t.js#one; c edits a.ts; check only=u.js; c edits a.ts; check t.js#one", ["old t.js#one"]],
  ["check; c edits a.ts; check only=u.js; check t.js#one", ["new t.js#one"]],
  ["check; c edits a.ts; check only=t.js; d edits b.ts; check t.js#one", ["another's t.js#one"]],
  // Edits that it has been let go for do not make it a suspect.
  ["check; c edits a.ts; check; c leaves; user writes b.ts; check b.ts:x", ["old b.ts:x"]],
  ["check; c edits a.ts; check; user writes b.ts; check b.ts:x", ["another's b.ts:x"]],
  ["check; c edits a.ts; c leaves; check z.ts:x", ["new z.ts:x"]],
])("%s", (steps, blames) => {
  expect(play(steps).blames("c")).toEqual(blames);
});

test("a check's error is told once though parts come between, and again once it has been fixed", () => {
  const s = play("check; c edits a.ts; check only=t.js t.js#one");
  expect(s.told("c")).toEqual(["new t.js#one"]);
  s.edit("c", "b.ts");
  s.check(["only=u.js", "u.js#two"]);
  s.check(["t.js#one", "u.js#two"]);
  expect(s.told("c")).toEqual(["new u.js#two"]);
  for (const errors of [[], ["t.js#one"]]) {
    s.edit("c", "a.ts");
    s.check(errors);
  }
  expect(s.told("c")).toEqual(["new t.js#one"]);
});

test("an edit during a build is blamed only for its own file, or where there is no other", () => {
  const s = play("build; c edits a.ts");
  s.build(["b.ts:x", "z.ts:x"], { during: () => s.edit("d", "b.ts") });
  expect([s.blames("c"), s.blames("d")]).toEqual([
    ["new z.ts:x", "another's b.ts:x"],
    ["new b.ts:x", "old z.ts:x"],
  ]);
  const alone = play("build");
  alone.build(["z.ts:x"], { during: () => alone.edit("c", "a.ts") });
  expect(alone.blames("c")).toEqual(["new z.ts:x"]);
});

test("an error is told once and holds once, and both again when it has been fixed in between", () => {
  const s = play("build a.ts:old; c edits b.ts; build a.ts:old b.ts:x");
  expect([s.told("c"), s.told("c"), s.held("c"), s.held("c")]).toEqual([["new b.ts:x"], [], ["new b.ts:x"], []]);
  for (const errors of [["a.ts:old"], ["a.ts:old", "b.ts:x"]]) {
    s.edit("c", "b.ts");
    s.build(errors);
  }
  expect([s.told("c"), s.held("c")]).toEqual([["new b.ts:x"], ["new b.ts:x"]]);
});

test("an unknown error holds too, as one does that shows up where output was lost", () => {
  const s = play("build; c edits a.ts");
  s.build(["a.ts:x"], { isPartial: true });
  expect(s.held("c")).toEqual(["unknown a.ts:x"]);
});

test("a tool that names a file does not get the user's edit of it from before the turn", () => {
  const s = play("build");
  const time = s.write("a.ts");
  for (const kind of ["prompt", "after"]) s.event("c", kind);
  nameEdit(s.ledger, "c", "a.ts", time, true);
  s.build(["a.ts:x"]);
  expect(s.blames("c")).toEqual(["old a.ts:x"]);
});

test("an edit that the prompt's look did not see is the tool's, though its file's time lags behind the prompt", () => {
  const s = play("build; c prompt");
  s.wait(-99);
  const time = s.write("a.ts");
  s.event("c", "after");
  nameEdit(s.ledger, "c", "a.ts", time - 7, false);
  s.build(["a.ts:x"]);
  expect(s.blames("c")).toEqual(["new a.ts:x"]);
});

test("what a subagent was told, its parent was not", () => {
  const s = play("build; c prompt; c/x edits a.ts; build a.ts:x");
  expect([s.held("c/x"), s.held("c"), s.held("c/y")]).toEqual([["new a.ts:x"], ["new a.ts:x"], []]);
});

test("of random edits, builds and hooks, each new error reaches its agent, and no other holds it", () => {
  const step = fc.record({
    who: fc.constantFrom("c", "d", "user"),
    act: fc.constantFrom("break", "break", "fix", "touch", "build", "build", "hook", "finish"),
    file: fc.nat(2),
    byShell: fc.boolean(),
  });
  const property = fc.property(fc.array(step, { minLength: 20, maxLength: 80 }), (steps) => {
    const s = story();
    // Each has files of its own, and each error has its author for a name, so that there is one truth.
    const errors = new Set(["c0.ts:old", "d1.ts:old", "user0.ts:old"]);
    const heard = new Set();
    let built = [...errors];
    s.build(built);
    const build = () => {
      built = [...errors];
      s.build(built);
    };
    const isBy = (who) => (text) => text.split(":")[1].startsWith(`${who}-`);
    for (const [index, { who, act, file, byShell }] of steps.entries()) {
      const path = `${who}${file}.ts`;
      if (act === "break") errors.add(`${path}:${who}-${index}`);
      if (act === "fix") errors.delete([...errors].find((text) => text.startsWith(path)));
      if (["break", "fix", "touch"].includes(act))
        (who === "user" ? () => s.write(path) : byShell ? s.shell : s.edit)(who, path);
      else if (act === "build" || act === "finish") build();
      if (who === "user" || (act !== "hook" && act !== "finish")) continue;

      const news = act === "hook" ? s.told(who) : s.held(who);
      const [own, unheard] = [
        built.filter(isBy(who)),
        (text) => !heard.has(`${act} ${text}`) && !heard.has(`finish ${text}`),
      ];
      for (const text of own.filter(unheard)) expect(news).toContain(`new ${text}`);
      for (const item of news) {
        const [blame, text] = item.split(" ");
        expect(text).not.toEndWith(":old");
        expect(blame === "new").toBe(own.includes(text));
        // The user's edit may share a build with the agent's, and then nothing tells.
        if (act === "finish" && blame !== "new") expect(isBy("user")(text)).toBe(true);
        if (act === "hook" && blame === "new") expect(unheard(text)).toBe(true);
        if (blame === "new") heard.add(`${act} ${text}`);
      }
    }
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});

const finding = (ok, more = {}) => ({ ok, state: "fresh", passedAt: ok ? 200 : undefined, ...more });

test.each([
  ["a pass after the edit", [finding(true)], true],
  ["beside a task that does not tell", [finding(true), finding(null)], true],
  ["a failure beats everything", [finding(false), finding(null, { state: "building" }), finding(true)], false],
  ["a build under way", [finding(true), finding(null, { state: "building" })], null],
  ["a gap", [finding(true), finding(null, { gap: { kind: "died" } })], null],
  ["a pass before the edit", [finding(true, { passedAt: 99 })], null],
  ["nothing", [], null],
])("all together: %s", (_, findings, ok) => {
  const edits = [{ path: "a.ts", time: 100 }];
  expect([overall(findings, edits, false).ok, overall(findings, edits, true).ok]).toEqual([ok, ok && null]);
});

test("the stored come back from their JSON as they were", () => {
  const { ledger } = play(
    "build a.ts:x a.ts:x b.ts:y; c edits a.ts; build a.ts:z b.ts:y b.ts:w; c edits b.ts; build b.ts:y b.ts:w a.ts:x",
  );
  const entries = [...ledger.lanes.values()].flatMap(({ now }) => [...now.entries.values()]);
  for (const entry of entries.slice(0, 1)) entry.told = ["c"];
  expect(entries.length).toBeGreaterThan(2);
  expect(fromJson(toJson(ledger))).toEqual(ledger);
});
