// Which of a server's failures a good answer has ended. Each function gets those that have not been mended yet.

import { type Build, SIGN } from "./build.ts";

/**
 * A good answer to a request of ours, made at `askedAt`, says nothing of what the code has thrown since the edit. Nor does
 * it speak for another request that has failed, unless the server only failed to compile that.
 */
export function endedByProbe(failed: Build[], askedAt: number, editAt: number): Build[] {
  const throwsOn = failed.some((build) => build.has(SIGN.runtime) && build.alarmAt >= editAt);
  return failed.filter((build) => {
    const isOld = !throwsOn && build.alarmAt < editAt;
    if (build.startedAt >= askedAt) return false;
    if (build.rules.onRequest) return isOld || !build.has(SIGN.runtime);
    return build.isLogged && isOld && build.failedRequests.size === 0;
  });
}

/** The server has logged a good answer to a request. That ends the failures which were waiting only for this one. */
export function endedByAnswer(failed: Build[], request: string): Build[] {
  for (const build of failed) if (build.failedRequests.size > 1) build.failedRequests.delete(request);
  return failed.filter((build) => (build.isLogged || build.rules.onRequest) && build.failedRequests.has(request));
}
