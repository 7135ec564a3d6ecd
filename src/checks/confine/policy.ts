// What one run may do with each path. Every means enforces this, each in its own way.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { realPath, repositoryOf, submodulesOf } from "../../checkout.ts";
import { privateDirectory } from "../../hosts/shared/address.ts";
import type { Environment } from "../../tasks/environment.ts";
import { stateDirectory } from "../state-folder.ts";
import type { Allowed } from "./allow.ts";
import { CONFIG_CREDENTIALS, CREDENTIALS, SETTINGS } from "./places.ts";

export type Access = "none" | "read" | "write";

/** By real path. A rule holds for all that is below its path, down to the next rule. */
export type Rules = Map<string, Access>;

export interface Policy {
  rules: Rules;
  network: boolean;
  /** The run's own folder, which it can only read. */
  folder: string;
}

export function accessOf(rules: Rules, path: string): Access {
  return rules.get(path) ?? (path === "/" ? "read" : accessOf(rules, dirname(path)));
}

/** Each rule comes after those of the folders around it. */
export const outermostFirst = (rules: Rules): [string, Access][] => [...rules].sort(([a], [b]) => a.length - b.length);

export const foldersOnPath = (env: Environment): string[] => (env.PATH ?? "").split(delimiter).filter(isAbsolute);

export const homeOf = (env: Environment): string => env.HOME || homedir();

function credentialsOf(env: Environment): string[] {
  const homes = [...new Set([homeOf(env), homedir()])];
  const configs = [...homes.map((home) => join(home, ".config")), env.XDG_CONFIG_HOME ?? ""].filter(isAbsolute);
  const named = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GNUPGHOME", "AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG", "NETRC"];
  return [
    ...homes.flatMap((home) => CREDENTIALS.map((name) => join(home, name))),
    ...configs.flatMap((config) => CONFIG_CREDENTIALS.map((name) => join(config, name))),
    ...named.map((variable) => env[variable] ?? "").filter(isAbsolute),
  ].filter((path) => existsSync(path));
}

/** `caches` are the tools', and `own` the folders that were made for this run to write. */
export function rulesFor(checkout: string, env: Environment, allowed: Allowed, caches: string[], own: string[]): Rules {
  const rules: Rules = new Map();
  const set = (access: Access, paths: string[]): void => {
    for (const path of paths) rules.set(realPath(resolve(path)), access);
  };
  set("none", [...credentialsOf(env), stateDirectory(), privateDirectory()]);
  set("write", [checkout, ...caches]);
  const settings = [...SETTINGS, ...submodulesOf(checkout).map((path) => `${path}/.git`)];
  set("read", [repositoryOf(checkout), ...settings.map((name) => join(checkout, name))]);
  // Programs can be run wherever they are, and replaced nowhere.
  const programs = foldersOnPath(env).map(realPath);
  const isOurs = (path: string): boolean => own.some((folder) => `${path}/`.startsWith(`${realPath(folder)}/`));
  set(
    "read",
    programs.filter((path) => !rules.has(path) && accessOf(rules, path) !== "read" && !isOurs(path)),
  );
  set(
    "read",
    allowed.read.filter((path) => accessOf(rules, realPath(path)) === "none"),
  );
  set("write", [...allowed.write, ...own]);
  return rules;
}
