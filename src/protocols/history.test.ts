import { expect, test } from "vitest";
import { difference, differenceFromTail } from "./history.ts";

/** Upper case is the user's, lower case the assistant's. */
const messages = (line) =>
  line.match(/\S+/g)?.map((content) => ({ role: /[A-Z]/.test(content) ? "user" : "assistant", content })) ?? [];

test.each([
  ["an unseen thread", "", "A a B", "A a B", false],
  ["the whole history", "A a", "A a B", "B", false],
  ["only what is new", "A a", "B", "B", false],
  ["the end of the history", "A a B b", "B b C", "C", false],
  ["an answer that the client joined or trimmed", "A a1 a2", "A a1+a2 B", "B", false],
  ["the same words anew", "GO a", "GO a GO", "GO", false],
  ["the same words anew, alone", "A a GO b", "GO", "GO", false],
  ["the same words anew, after the answer alone", "GO a", "a GO", "GO", false],
  ["the same words a third time, after the last exchange", "GO a GO b", "GO b GO", "GO", false],
  ["a retry of the same words", "GO a GO b", "GO a GO", "", true],
  ["a retry after the page's own greeting", "hi GO a", "hi GO", "", true],
  ["the same words anew, and more", "GO a", "GO a GO B", "GO B", false],
  ["a message whose turn failed, and another", "A a B", "A a B C", "C", false],
  ["a message whose answer the client missed, and another", "A a", "A B", "B", false],
  ["a retry after a failure", "A a B", "A a B", "", true],
  ["a retry after the answer", "A a B b", "A a B", "", true],
  ["a retry after a long turn that ends as the one before", "A done B step step done", "A done B", "", true],
  ["messages from elsewhere in between", "A a X x", "A a B", "B", false],
  ["new messages that hold an exchange", "A a", "B b C", "B b C", false],
])("%s", (_, stored, sent, newMessages, repeated) => {
  const transcript = messages(stored);
  const answered = transcript.at(-1)?.role === "assistant";
  const expected = { newMessages: messages(newMessages), repeated };
  expect(difference(transcript, messages(sent), answered)).toEqual(expected);
  for (let last = 1; last < transcript.length; last++) {
    const fromTail = differenceFromTail(transcript.slice(-last), messages(sent), answered, {
      first: transcript.find(({ role }) => role === "user"),
      total: transcript.filter(({ role }) => role === "user").length,
    });
    expect([undefined, expected]).toContainEqual(fromTail);
  }
});

test.each([
  ["the whole history", "B b", "A a B b C"],
  ["only what is new", "B b", "C"],
  ["the same words anew, alone", "C b C b", "C"],
  ["the whole history, after a long turn", "step step b", "A a B b C"],
  ["only what is new, after a long turn", "step step b", "C"],
])("the end of a transcript settles %s", (_, tail, sent) => {
  const found = differenceFromTail(messages(tail), messages(sent), true, { first: messages("A")[0], total: 2 });
  expect(found).toEqual({ newMessages: messages("C"), repeated: false });
});
