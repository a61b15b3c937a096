import fc from "fast-check";
import { expect, test } from "vitest";
import { anthropicCodec } from "../anthropic/codec.ts";
import { calling, image, result, user } from "../ask.fixture.ts";
import { chatCodec } from "../chat-completions/codec.ts";
import { responsesCodec } from "../responses/codec.ts";
import { historyBytes } from "./history-bytes.ts";

const codecs = [
  chatCodec({ vendor: "a", settings: {}, quirks: {} }),
  chatCodec({ vendor: "b", settings: {}, quirks: { strictOrder: true, shortCallIds: true } }),
  anthropicCodec({ vendor: "a", settings: { model: "m" }, quirks: { cache: { breakpoints: /m/ } } }),
  chatCodec({ vendor: "c", settings: { model: "m" }, quirks: { cache: { breakpoints: /m/ } } }),
  responsesCodec({ vendor: "a" }),
];
const kinds = [() => user('翔云 "🚢"'), () => calling("a"), () => result("a", "1"), () => result("a", [image])];
const text = (pieces) => Buffer.concat(pieces).toString();

test("whatever happens to a history, its bytes are those of a fresh one, and earlier ones are left alone", () => {
  const step = fc.record({
    drop: fc.nat(3),
    add: fc.array(fc.constantFrom(...kinds), { maxLength: 5 }),
    system: fc.constantFrom("", "Help.", "Help.", "Help."),
    codec: fc.constantFrom(...codecs),
  });
  const property = fc.property(fc.array(step, { minLength: 8 }), (steps) => {
    let messages = [];
    const requests = steps.map(({ drop, add, system, codec }) => {
      messages = [...messages.slice(0, messages.length - drop), ...add.map((make) => make())];
      return [historyBytes(system, messages, codec), text(historyBytes(system, structuredClone(messages), codec))];
    });
    for (const [pieces, fresh] of requests) {
      expect(text(pieces)).toBe(fresh);
      expect(JSON.parse(`{${fresh}`)).toBeTypeOf("object");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("each message is serialised once, even behind one that a middleware adds to every request", () => {
  const written = [];
  const message = (messages, index) => {
    written.push(messages[index].content);
    return codecs[0].message(messages, index);
  };
  const messages = [];
  for (const content of "abc") {
    messages.push(user(content));
    historyBytes("Help.", [...messages, user("-")], { ...codecs[0], message });
  }
  expect(written.join("")).toBe("a-b-c-");
});
