// The highest id that a checkout's supervisors have given out. It outlasts one that is killed, since its clients go on
// using their ids. The tasks matter more, so a failure to keep it is no error.

import { readFileSync, rmSync, writeFileSync } from "node:fs";

const fileFor = (socket: string): string => socket.replace(/\.sock$/, "-last-id");

export function readLastId(socket: string): number {
  try {
    return Number(/^\d{1,8}$/.exec(readFileSync(fileFor(socket), "utf8")) ?? 0);
  } catch {
    return 0;
  }
}

/** 0 lets the next supervisor count from the start. */
export function keepLastId(socket: string, id: number): void {
  try {
    if (id === 0) rmSync(fileFor(socket), { force: true });
    else writeFileSync(fileFor(socket), String(id), { mode: 0o600 });
  } catch {
    // The disk is full, or the directory has just been deleted.
  }
}
