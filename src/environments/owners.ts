import { createHash } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { errnoOf } from "./local/confine.ts";

const PID_NAMESPACE = "/proc/self/ns/pid";
let known: string | undefined;

/** Names the set of processes whose ids this one can look up. */
function machine(): string {
  known ??= createHash("sha256")
    .update(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ""))
    .digest("hex")
    .slice(0, 12);
  return known;
}

/** Marks what this process leaves around, so that a later one can tell when it is abandoned. */
export const processTag = (): string => `${machine()}-${process.pid}`;

/** Whether the tagged process is known to have ended. One on another machine never is. */
export function isGone(tag: string): boolean {
  const [where, pid] = tag.split("-");
  if (where !== machine() || !(Number(pid) > 0)) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return errnoOf(error) === "ESRCH";
  }
}
