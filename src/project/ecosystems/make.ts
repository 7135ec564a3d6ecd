import { sortWords, valuesOf } from "../commands/words.ts";
import { byName, type Ecosystem, type Script, TARGET_NAMES } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { Makefile } from "../formats/makefile.ts";

/** make and just go on after a line that starts with `-`. */
export function recipeLine(line: string): string {
  const [prefix = ""] = /^[\s@+-]*/.exec(line) ?? [];
  const command = line.slice(prefix.length);
  return prefix.includes("-") ? `{ ${command}\n} || true` : command;
}

function read(folder: Folder, file: string): Script[] {
  const makefile = new Makefile(folder, file);
  const patterns = [...makefile.rules.keys()].filter((target) => /^[^%]+%$/.test(target));
  const shellOptions = makefile.shell;
  const phony = new Set(makefile.rules.get(".PHONY")?.prerequisites);
  return [...makefile.rules].map(([name, { prerequisites, desc }]) => ({
    name,
    title: `make ${name}`,
    desc,
    cmd: ["make", name],
    // Special targets, patterns, and files that other targets need.
    hidden: name.includes("%") || (/[./]/.test(name) && !phony.has(name)),
    folder,
    shell() {
      const lines = makefile.recipeOf(name).map(recipeLine);
      return makefile.rules.has(".ONESHELL") ? [lines.join("\n")] : lines;
    },
    shellOptions,
    needs: () =>
      prerequisites.map((needed) =>
        makefile.rules.has(needed) ? needed : (patterns.find((one) => needed.startsWith(one.slice(0, -1))) ?? needed),
      ),
  }));
}

const scripts = perFolder((folder) => {
  const file = folder.find("GNUmakefile", "makefile", "Makefile");
  return byName((file && folder.attempt(file, () => read(folder, file))) || []);
});

export const make: Ecosystem = {
  name: "make",
  scripts,
  calls([program = "", ...args], from) {
    if (!/^g?make$/.test(program)) return undefined;
    const words = sortWords(args, /^(?:-[Cf]|--(?:directory|file))$/);
    const folder = from.at(valuesOf(words, /^(?:-C|--directory)$/)[0] ?? ".");
    if (!folder || valuesOf(words, /^(?:-f|--file)$/).length > 0) return undefined;
    const goals = words.positional.filter((word) => !/=|^\d+$/.test(word));
    // An option in a variable, as in `ARGS=--fix`, may reach any line.
    const options = words.positional.flatMap((word) => /^\w+=(-.*)/.exec(word)?.[1]?.split(" ") ?? []);
    const first = [...scripts(folder).keys()].filter((name) => !/^\.|%/.test(name)).slice(0, 1);
    return (goals.length > 0 ? goals : first).map((name) => ({ folder, name, args: options }));
  },
  usualNames: TARGET_NAMES,
  recursive: true,
};
