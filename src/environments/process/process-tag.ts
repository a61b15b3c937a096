import { createHash } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { errnoOf } from "../local/errors.ts";

const PID_NAMESPACE = "/proc/self/ns/pid";
let known: string | undefined;

/** Identifies this host and PID namespace. A process id means something only inside them. */
function machine(): string {
  known ??= createHash("sha256")
    .update(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ""))
    .digest("hex")
    .slice(0, 12);
  return known;
}

/** Goes into the names of this process's temporary things, so that a later process can tell when they are abandoned. */
export const processTag = (): string => `${machine()}-${process.pid}`;

/** Whether the tagged process is known to have ended. One on another machine never is. */
export function hasProcessEnded(tag: string): boolean {
  const [where, pid] = tag.split("-");
  if (where !== machine() || !(Number(pid) > 0)) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return errnoOf(error) === "ESRCH";
  }
}
