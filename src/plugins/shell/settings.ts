import { type Check, check, MAX_DELAY_MS } from "../../kit.ts";

export interface ShellSettings {
  /** Variables for every command, besides `PATH`, `HOME` and the locale. */
  env?: Record<string, string>;
  /**
   * Give a local user's host commands this process's variables. Belay's own are left out, as are those that look like
   * secrets and those in `except`.
   */
  inheritEnv?: boolean | { except?: string[] };
  /** Let remote users run commands outside a sandbox, where they can read every room. */
  allowHost?: boolean;
  /** A session's sandbox and background commands end once it has run no turn for this long. Default 600,000. */
  idleMs?: number;
  /** Background commands that one session may run at once. Default 8. */
  maxBackground?: number;
  /** Sessions that keep a sandbox or background commands in this process. Past it, an idle one's end early. Default 64. */
  maxSandboxes?: number;
}

const exceptions = check.object({ except: check.array(check.nonEmptyString) });

export const shellSettings: Check = check.object({
  env: check.record(check.string),
  inheritEnv: (value, path) => (typeof value === "object" ? exceptions : check.boolean)(value, path),
  allowHost: check.boolean,
  idleMs: check.integer(0, MAX_DELAY_MS),
  maxBackground: check.integer(0),
  maxSandboxes: check.integer(1),
});
