import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { bubblewrapPath } from "../../scripts/toolbox.ts";
import { NEOVIMS } from "../support/editor.ts";
import { opener, openShared } from "../support/hosts.ts";
import { openRepository } from "../support/repository.ts";
import { until, write } from "../support/system.ts";

const BWRAP = bubblewrapPath();
const MEANS = {
  "the machine's means": {},
  ...(BWRAP && { bubblewrap: { PATH: dirname(BWRAP) + delimiter + process.env.PATH } }),
};
const HOSTS = {
  local: opener(),
  shared: openShared,
  ...(NEOVIMS.length > 0 && { Neovim: opener({ nvim: NEOVIMS.at(-1), mode: "t" }) }),
};
// One child leaves the session and its parent, and neither it nor the script takes notice of a request to end.
const STUBBORN = `[ -e stay ] || exit 0
trap '' TERM INT HUP
(perl -MPOSIX -e 'setsid; open my $f, ">", "out/left"; sleep 600' "$PWD/marker" &)
echo begun; sleep 600
`;

const isLeft = (dir: string): boolean =>
  Bun.spawnSync(["ps", "-A", "-ww", "-o", "args="]).stdout.toString().includes(`${dir}/marker`);

for (const [host, open] of Object.entries(HOSTS)) {
  for (const [means, env] of Object.entries(MEANS)) {
    test(`a confined check can be read, and stopping ends all of it (${host}, ${means})`, async () => {
      const s = await openRepository({ "check.sh": STUBBORN, ".gitignore": "out", "out/kept": "" }, open, env);
      await s.json("overseer_enable_checks", { checks: [{ name: "test", cmd: ["sh", "check.sh"] }] });
      write(s.dir, { stay: "" });
      const asked = s.json("overseer_check", { timeout_ms: 60_000 });
      const { id, cmd } = await until(async () => (await s.json("overseer_list_tasks", { status: "RUNNING" }))[0]);
      expect([cmd, await s.tail({ task: id, wait_for: "begun" })]).toMatchObject([
        ["sh", "check.sh"],
        { lines: ["begun"] },
      ]);
      await until(() => existsSync(join(s.dir, "out/left")));
      expect(isLeft(s.dir)).toBe(true);
      await s.json("overseer_stop", { task: id, grace_ms: 200, force: true });
      expect((await asked).ok).toBe(null);
      await until(() => !isLeft(s.dir), 5000);
    });
  }
}
