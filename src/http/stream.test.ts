import { expect, onTestFinished, test, vi } from "vitest";
import { collect, gate } from "../../test/agents.ts";
import { joinReadyTexts } from "./stream.ts";

test("texts that are ready are joined, and none waits for a later one or is lost to an error", async () => {
  const later = gate();
  async function* texts() {
    yield* ["a", "b"];
    await later.opened;
    yield "c";
    throw new Error("cut short");
  }
  const joined = joinReadyTexts(texts());
  expect((await joined.next()).value).toBe("ab");
  later.open();
  expect((await joined.next()).value).toBe("c");
  await expect(joined.next()).rejects.toThrow("cut short");
});

test.each([
  [20, 100, 0],
  [1, 22, 10],
])("100 texts %i ms apart make at most %i chunks, and wait at most %i ms", async (apartMs, mostChunks, mostWaitMs) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  async function* times() {
    for (let sent = 0; sent < 100; sent++) {
      await new Promise((resolve) => setTimeout(resolve, apartMs));
      yield `${performance.now()} `;
    }
  }
  const waitsOfChunks = [];
  const reading = (async () => {
    for await (const chunk of joinReadyTexts(times())) {
      const sentAt = chunk.trim().split(" ");
      waitsOfChunks.push(sentAt.map((at) => performance.now() - Number(at)));
    }
  })();
  await vi.runAllTimersAsync();
  await reading;
  expect(waitsOfChunks.flat()).toHaveLength(100);
  expect(waitsOfChunks.length).toBeLessThanOrEqual(mostChunks);
  expect(Math.max(...waitsOfChunks.flat())).toBeLessThanOrEqual(mostWaitMs);
});

test("a chunk is bounded, and a reader that stops ends the source", async () => {
  const seen = { given: 0, ended: false };
  async function* texts(count) {
    try {
      while (seen.given++ < count) yield "x".repeat(1000);
    } finally {
      seen.ended = true;
    }
  }
  for await (const _ of joinReadyTexts(texts(Infinity))) break;
  expect(seen).toEqual({ given: 32, ended: true });
  expect((await collect(joinReadyTexts(texts(72)))).map(({ length }) => length)).toEqual([32_000, 8000]);
});
