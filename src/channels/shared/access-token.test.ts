import { afterEach, expect, test, vi } from "vitest";
import { cacheAccessToken } from "./access-token.ts";

afterEach(() => vi.useRealTimers());

function counted() {
  let count = 0;
  const withToken = cacheAccessToken(async () => ({ value: `t${++count}`, lifetimeSeconds: 7200 }));
  return (isRefused = (_token: string) => false) =>
    withToken(new AbortController().signal, async (token) => token, isRefused);
}

test("calls share one token, and it is renewed before it lapses", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const call = counted();
  expect(await Promise.all([call(), call()])).toEqual(["t1", "t1"]);
  vi.setSystemTime(Date.now() + 110 * 60_000);
  expect(await call()).toBe("t1");
  vi.setSystemTime(Date.now() + 6 * 60_000);
  expect(await call()).toBe("t2");
});

test("a refused token is replaced once, however many calls it failed", async () => {
  const call = counted();
  expect(await Promise.all([call(() => true), call(() => true)])).toEqual(["t2", "t2"]);
});
