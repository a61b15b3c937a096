import { setImmediate as nextMacrotask } from "node:timers/promises";
import { expect, test } from "vitest";
import { createKeyedQueue } from "./keyed-queue.ts";

function openQueue() {
  const queue = createKeyedQueue();
  const started = [];
  const controls = {};
  const add = (key, name) =>
    queue.run(key, () => {
      started.push(name);
      return new Promise((resolve, reject) => {
        controls[name] = { resolve, reject };
      });
    });
  return { queue, started, controls, add };
}

test("a task waits only for the earlier tasks of its own key", async () => {
  const { started, controls, add } = openQueue();
  const first = add("a", "first");
  add("a", "second");
  add("b", "other");
  expect(started).toEqual(["first", "other"]);

  controls.first.resolve(1);
  expect(await first).toBe(1);
  add("a", "third");
  await nextMacrotask();
  expect(started).toEqual(["first", "other", "second"]);

  controls.second.resolve();
  await nextMacrotask();
  expect(started.at(-1)).toBe("third");
});

test("a failure reaches only its own caller, and settled() waits for the tasks after it", async () => {
  const { queue, controls, add } = openQueue();
  const first = add("a", "first");
  const second = add("a", "second");
  let isSettled = false;
  const settled = queue.settled().then(() => {
    isSettled = true;
  });

  controls.first.reject(new Error("first failed"));
  await expect(first).rejects.toThrow("first failed");
  await nextMacrotask();
  expect(isSettled).toBe(false);

  controls.second.reject(new Error("second failed"));
  await expect(second).rejects.toThrow("second failed");
  await settled;
});

test("a task that throws at once rejects, as it does when it has had to wait", async () => {
  const failing = createKeyedQueue().run("a", () => {
    throw new Error("no ledger");
  });
  await expect(failing).rejects.toThrow("no ledger");
});
