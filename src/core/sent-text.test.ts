import { expect, test, vi } from "vitest";
import { markOf } from "./sent-text.ts";

test.each([
  ["My PIN is 4417.", "My PIN is 9052.", "My PIN is [pin]."],
  ["电话13800138000", "电话15912345678", "电话[phone]"],
  ["Write to ana@port.cn", "Write to bob@ship.de", "Write to [email]"],
  ["我叫李明", "我叫王芳", "我叫[name]"],
])("a reader of the log cannot tell the mark of %s from that of %s", async (sent, wrongGuess, stored) => {
  const logged = markOf(sent, stored);
  vi.resetModules();
  const reader = await import("./sent-text.ts");
  for (const guess of [sent, wrongGuess]) {
    const { exact, shape, kept } = reader.markOf(guess, stored);
    expect([exact === logged.exact, shape, kept]).toEqual([false, logged.shape, logged.kept]);
  }
});
