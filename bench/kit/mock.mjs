import { fork } from "node:child_process";
import { once } from "node:events";

/**
 * Starts a mock model in another process, so that its CPU is not counted.
 *
 * `model(plan)` gives an agent's `model`. In each turn it calls `plan.tool` ("lookup") `plan.steps` times (0), with
 * `plan.args` and the step's number at the end of the argument `plan.markIn` ("query"). Then it answers in
 * `plan.deltas` pieces (1). Every reply waits `plan.delayMs` (0) first. It keeps no state, so any number of sessions
 * and processes can share it.
 *
 * `stats()` gives `{ requests, bytes, firstAt, mostAtOnce }` since it was last asked; `firstAt` is on `clock()`.
 * `lastRequest()` gives the latest request's body. `replan(changes)` overrides every plan, until `replan({})`.
 */
export async function startMock() {
  const child = fork(new URL("mock-process.mjs", import.meta.url), { execArgv: [] });
  const [port] = await once(child, "message");
  async function ask(...question) {
    child.send(question);
    return (await once(child, "message"))[0];
  }
  return {
    model(plan = {}) {
      const path = Buffer.from(JSON.stringify(plan)).toString("base64url");
      return { model: "mock", baseURL: `http://127.0.0.1:${port}/${path}/v1` };
    },
    stats: () => ask("stats"),
    lastRequest: () => ask("lastRequest"),
    replan: (changes) => ask("replan", changes),
    close: () => child.kill(),
  };
}
