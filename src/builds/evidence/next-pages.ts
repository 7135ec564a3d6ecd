// Works out which pages of a Next.js project a file belongs to. A route handler is never among them.

import { dirname, relative } from "node:path";
import { mayMean, type Sources } from "./imports.ts";

const APP_PAGE = /^(?:src\/)?app\/((?:.*\/)?)page\.(?:[jt]sx?|mdx)$/;
const OLD_PAGE = /^(?:src\/)?pages\/(?!api[/.])(.*?)(?:(?<![^/])index)?\.(?:[jt]sx?|mdx)$/;
const AROUND_PAGES =
  /^(?:src\/)?(?:app\/(?:.*\/)?(?:layout|template|loading|error)|pages\/_(?:app|document))\.[jt]sx?$/;
const MAX_VISITED = 200;

/** The path of the page in this file, from the project's top. A page with a parameter has none that we could know. */
export function routeOf(file: string): string | undefined {
  const folders = (APP_PAGE.exec(file) ?? OLD_PAGE.exec(file))?.[1]?.split("/");
  // Private folders, slots and intercepting routes are not reached by their names.
  if (!folders || folders.some((name) => /^[_@[]|^\(\.|^(?:404|500)$/.test(name))) return undefined;
  return folders.filter((name) => name !== "" && !/^\(.*\)$/.test(name)).join("/");
}

/** The nearest page that shows a file: its own, one below a layout, or one that imports it. */
export function routeShowing(home: string, { files, references }: Sources, file: string): string | undefined {
  const routeAt = (path: string): string | undefined => routeOf(relative(home, path));
  const reached = new Set([file]);
  for (const path of reached) {
    const below = AROUND_PAGES.test(relative(home, path))
      ? files.filter((one) => one.startsWith(`${dirname(path)}/`))
      : [];
    const route = [...(files.includes(path) ? [path] : []), ...below].map(routeAt).find((one) => one !== undefined);
    if (route !== undefined) return route;
    for (const reference of references) {
      if (reached.size < MAX_VISITED && mayMean(reference, home, path)) reached.add(reference.file);
    }
  }
  return undefined;
}
