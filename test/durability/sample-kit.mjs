// What the scripts and the agents of every format's samples share.
import { setTimeout as sleep } from "node:timers/promises";

/** When each sample's clock starts. It is in the past by any clock, so that the sample's leases have expired. */
export const MADE_AT = Date.UTC(2024, 0, 1);

/** Sets `Date.now` back. Returns the function that undoes it. */
export function turnClockBack(ms) {
  const { now } = Date;
  Date.now = () => now() - ms;
  return () => {
    Date.now = now;
  };
}

export const tool = (name, run, rest) => ({
  name,
  description: `The ${name} tool.`,
  input: { type: "object" },
  run,
  ...rest,
});

export const die = () => process.kill(process.pid, "SIGKILL");
export const never = new Promise(() => {});
export const run = async (session, input) => session.wait((await session.submit(input)).turnId);

export function gate() {
  let resolve;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

export async function until(condition) {
  while (!(await condition())) await sleep(20);
}

export async function exportOf(session) {
  let text = "";
  for await (const line of session.export()) text += `${line}\n`;
  return text;
}
