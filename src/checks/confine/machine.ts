// The programs and the servers of this machine.

import { execFileSync } from "node:child_process";
import { accessSync, constants, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { isWithin, realPath } from "../../checkout.ts";
import { stat } from "../../edits/files.ts";
import { SERVER_SOCKET } from "./places.ts";

const LISTENING = "0A";

/** A program that confinement relies on. One in the checkout does not count, as an agent may have put it there. */
export function trustedProgram(name: string, folders: string[], checkout: string): string | undefined {
  return folders
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return !isWithin(checkout, path) && !isWithin(checkout, realPath(path));
      } catch {
        return false;
      }
    });
}

function table(name: string): string {
  const path = `/proc/net/${name}`;
  return process.platform === "linux" && stat(path) ? readFileSync(path, "utf8") : "";
}

/** The TCP ports that have a server. */
export function machinePorts(): number[] {
  if (process.platform === "darwin") {
    const listed = execFileSync("/usr/sbin/netstat", ["-an", "-p", "tcp"], { encoding: "utf8" });
    return [...new Set([...listed.matchAll(/\.(\d+) +\S+ +LISTEN/g)].map(([, port]) => Number(port)))];
  }
  const rows = `${table("tcp")}${table("tcp6")}`.matchAll(/^ *\d+: \w+:(\w+) \w+:\w+ (\w+)/gm);
  return [
    ...new Set([...rows].flatMap(([, port = "", state]) => (state === LISTENING ? Number.parseInt(port, 16) : []))),
  ];
}

export const isSocket = (path: string): boolean => stat(path)?.isSocket() === true;

/** The real paths of the Unix sockets that are open. */
export function machineSockets(): string[] {
  const paths = [...table("unix").matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = ""]) => path);
  return [...new Set(paths)].filter(isSocket).map(realPath);
}

export const isServerSocket = (path: string): boolean => SERVER_SOCKET.test(path);
