import { type Check, check, cronTicks, errorMessage, type Input, isBlank, isRecord } from "../../kit.ts";

export interface Schedule {
  /** Five fields, or six with seconds first, or a nickname such as `@daily`. */
  cron: string;
  input: Input;
  /** An IANA name such as `Asia/Shanghai`. By default the process's. */
  timezone?: string;
  userId?: string;
  /** With none, each tick has a new session. */
  sessionId?: string;
  /** Shown in logs and session ids, and keeps the schedule's identity when the rest is edited. */
  name?: string;
  extra?: unknown;
}

const cron: Check = (value, path) => {
  if (typeof value !== "string" || !value) return check.nonEmptyString(value, path);
  try {
    return cronTicks(value)(0) === undefined ? [{ path, message: "names a time that never comes" }] : [];
  } catch (error) {
    return [{ path, message: errorMessage(error) }];
  }
};

const schedule = check.object(
  {
    cron,
    input: check.custom("text, parts or messages for the agent", (value) =>
      typeof value === "string" ? !isBlank(value) : Array.isArray(value),
    ),
    timezone: check.timeZone,
    userId: check.id,
    sessionId: check.id,
    name: check.custom(
      "text of 1 to 100 characters",
      (value) => typeof value === "string" && /^.{1,100}$/su.test(value),
    ),
    extra: check.any,
  },
  { required: ["cron", "input"] },
);

export const schedulesSettings: Check = (value, path) => {
  const problems = check.array(schedule)(value, path);
  const names = Array.isArray(value) ? value.map((each) => (isRecord(each) ? each.name : undefined)) : [];
  for (const [index, name] of names.entries()) {
    if (name === undefined || names.indexOf(name) === index) continue;
    problems.push({ path: [...path, index, "name"], message: "is also an earlier schedule's name" });
  }
  return problems;
};
