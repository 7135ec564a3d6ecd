import { byName, type Ecosystem, type Script, TARGET_NAMES } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { type Justfile, type Recipe, readJustfile } from "../formats/justfile.ts";
import { recipeLine } from "./make.ts";

function shell({ body, params }: Recipe, { variables }: Justfile): string[] {
  const value = (name: string): string => {
    const param = params.find((one) => one.name === name);
    return name === "just_executable()" ? "just" : ((param ? param.default : variables.get(name)) ?? "");
  };
  const lines = body.map((line) => line.replace(/\{\{(.{0,1000}?)\}\}/g, (_, name: string) => value(name.trim())));
  const interpreter = /^#!.*?([\w.]+)(?: -.*)?$/.exec(lines[0] ?? "")?.[1];
  if (interpreter === undefined) return lines.map(recipeLine);
  return [interpreter.endsWith("sh") ? lines.join("\n") : interpreter];
}

function read(folder: Folder, file: string): Script[] {
  const justfile = readJustfile(folder, file);
  const script = (name: string, recipe: Recipe): Script => ({
    name,
    title: `just ${name}`,
    desc: recipe.desc,
    cmd: ["just", name],
    params: recipe.params,
    hidden: recipe.isPrivate || justfile.aliases.has(name),
    asks: recipe.confirms || recipe.params.some(({ required }) => required),
    folder,
    shell: () => shell(recipe, justfile),
    shellOptions: recipe.body[0]?.startsWith("#!") ? [] : justfile.shell,
    needs: () => recipe.dependencies,
  });
  return [...justfile.recipes.keys(), ...justfile.aliases.keys()].flatMap((name) => {
    const recipe = justfile.recipes.get(justfile.aliases.get(name) ?? name);
    return recipe ? script(name, recipe) : [];
  });
}

export const just: Ecosystem = {
  name: "just",
  scripts: perFolder((folder) => {
    const file = folder.names.find((name) => /^\.?justfile$/i.test(name));
    return byName((file && folder.attempt(file, () => read(folder, file))) || []);
  }),
  // Which words are recipes and which are their arguments is not worked out, so options go to every recipe.
  calls([program, ...args], from) {
    if (program !== "just") return undefined;
    const options = args
      .slice(args.concat("").findIndex((arg) => !arg.startsWith("-")))
      .filter((arg) => arg.startsWith("-"));
    return args.map((arg) => ({
      folder: from.at(arg.replace(/[^/]*$/, "")) ?? from,
      name: arg.replace(/.*\//, ""),
      args: options,
    }));
  },
  usualNames: TARGET_NAMES,
};
