// The folders outside the checkout in which tools keep what they can make again. A run may write those.

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import process from "node:process";
import { ancestorsOf, isWithin, realPath } from "../../checkout.ts";
import type { Environment } from "../../tasks/environment.ts";
import { CACHES, TOOL_HOMES } from "./places.ts";
import { homeOf } from "./policy.ts";

const configOf = (env: Environment): string =>
  process.platform === "darwin"
    ? join(homeOf(env), "Library/Application Support")
    : env.XDG_CONFIG_HOME || join(homeOf(env), ".config");

/** Cargo's folder for builds, where the user's settings have one for all projects. */
function cargoTargetOf(env: Environment): string[] {
  const file = join(env.CARGO_HOME || join(homeOf(env), ".cargo"), "config.toml");
  const settings = existsSync(file) ? readFileSync(file, "utf8") : "";
  return /^\s*(?:build\.)?target-dir\s*=\s*["'](.+?)["']/m.exec(settings)?.slice(1) ?? [];
}

/** A worktree may use the packages of a checkout around it, or through a link. Tools keep caches among those. */
export function cachesAmongPackages(checkout: string): string[] {
  const nearest = ancestorsOf(checkout)
    .map((folder) => join(folder, "node_modules"))
    .find(existsSync);
  const packages = nearest && realPath(nearest);
  if (!packages || isWithin(checkout, packages)) return [];
  const usesVite = ["vite", "vitest"].some((name) => existsSync(join(packages, name)));
  return [".vite-temp", ".vite", ".cache", ".tmp"].flatMap((name) => {
    const path = join(packages, name);
    // Vite cannot do without these, and could not make them.
    try {
      if (usesVite && name.startsWith(".vite")) mkdirSync(path, { recursive: true });
    } catch {
      // Where the user cannot write, Vite goes elsewhere.
    }
    return existsSync(path) ? path : [];
  });
}

/** The tools' caches that exist. A tool that has none yet could not make it, so `moved` points it into `ownCache`. */
export function cachesOf(env: Environment, ownCache: string): { existing: string[]; moved: Environment } {
  const home = homeOf(env);
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  const moved: Environment = {};
  const cached = CACHES.map(([name, variable]) => {
    const path = (variable && env[variable]) || join(env.XDG_CACHE_HOME || join(home, usual), name);
    if (variable && isAbsolute(path) && !existsSync(path)) moved[variable] = join(ownCache, name);
    return path;
  });
  const besideTools = TOOL_HOMES.flatMap(([variable, folder, caches]) =>
    caches.map((cache) => join(env[variable] || join(home, folder), cache)),
  );
  // Go would fail to make this folder, where it should say that a module has not been downloaded.
  const modules = env.GOMODCACHE || join(env.GOPATH?.split(delimiter)[0] || join(home, "go"), "pkg/mod");
  const hasGoSettings = existsSync(env.GOENV || join(configOf(env), "go/env"));
  if (!existsSync(modules) && !hasGoSettings) moved.GOMODCACHE = join(ownCache, "go-modules");
  const built = ["CARGO_TARGET_DIR", "GOTMPDIR", "PYTHONPYCACHEPREFIX"].flatMap((variable) => env[variable] ?? []);
  return {
    existing: [...cached, ...besideTools, ...built, ...cargoTargetOf(env)].filter(
      (path) => isAbsolute(path) && existsSync(path),
    ),
    moved,
  };
}
