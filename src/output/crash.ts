/**
 * A line that says that a program has died, where a watcher around it may live on. It is narrow on purpose: an error
 * that a healthy server logs as it starts must not fail the wait for it.
 */
const CRASH = new RegExp(
  [
    /^(?:Node\.js|Bun) v\d+\.\d+\.\d+(?: \(.{1,40}\))?$/,
    /\[nodemon\] app crashed|Failed running '.{1,500}'|^Watcher Process failed/,
    /\[Command (?:exited with [1-9]|killed by |ended by exception )|^Process Exit with Code: [1-9]/,
    /ERROR \[ExceptionHandler\] /,
    /^ERROR: +(?:Application startup failed|Error loading ASGI app)|^Process SpawnProcess-\d+:$/,
    /^Exception in thread django-main-thread|flask\/cli\.py", line \d+, in run_command/,
    /^panic: |^thread 'main'.{0,20} panicked at /,
  ]
    .map(({ source }) => source)
    .join("|"),
);
// What turbo, concurrently and docker compose put in front of a line.
const PREFIX = /^(?:\[[^\]]{1,40}\]|\S{1,80}(?: \S{1,40})?:|\S{1,80} +\|) /;

export function isCrash(whole: string): boolean {
  const line = whole.slice(0, 600).trimEnd();
  return CRASH.test(line) || CRASH.test(line.replace(PREFIX, ""));
}
