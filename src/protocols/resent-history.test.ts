import { describe, expect, test } from "vitest";
import { redact } from "../plugins/redact/index.ts";
import { all, call, serve, texts, tool } from "./serve.fixture.ts";

const user = (content) => ({ role: "user", content });
const maskInTurn = {
  onAgent: (input, _, next) => next(JSON.parse(JSON.stringify(input).replace(/\d{11}/g, "[phone]"))),
};

describe.each([
  ["no middleware", []],
  ["onInput", [redact()]],
  ["onAgent", [maskInTurn]],
])("with %s", (_, middleware) => {
  async function open() {
    const refunds = [];
    const script = ({ messages }) => (messages.at(-1).role === "tool" ? "Done." : call("refund"));
    const world = await serve("ReAct", script, { middleware, tools: [tool("refund", () => refunds.push(1))] });
    let sessionId = "s1";
    /** Goes on in a copy whose marks another process made. */
    async function moveToOtherProcess() {
      const lines = (await all(world.session(sessionId).export())).join("\n");
      sessionId += "+";
      await world.agent.import(lines.replace(/"(process|exact)":"[^"]+"/g, '"$1":"other"'), {
        userId: "ana",
        sessionId,
      });
    }
    async function send(messages) {
      const response = await world.post(
        "/v1/chat/completions",
        { model: "support", messages },
        { "x-session-id": sessionId },
      );
      return (await response.json()).choices[0].message;
    }
    return { send, refunds, moveToOtherProcess, session: world.session("s1") };
  }

  test("each history that is sent again, from the first message to a long one, repeats no write", async () => {
    const { send, refunds, session } = await open();
    const history = [];
    for (let turn = 1; turn <= 10; turn++) {
      history.push(user([{ type: "text", text: `Refund ${13800138000 + turn}.` }]));
      await send(history);
      history.push(await send(history));
      expect([history.at(-1).content, refunds.length]).toEqual(["Done.", turn]);
    }
    const transcript = await session.transcript();
    expect([texts(transcript).length, Object.keys(transcript[0])]).toEqual([40, ["role", "content"]]);
  });

  test("another process recognises each history too, and takes other words for a new message", async () => {
    const { send, refunds, moveToOtherProcess } = await open();
    const history = [];
    for (let turn = 1; turn <= 4; turn++) {
      history.push(user(`Refund ${13800138000 + turn}.`));
      await send(history);
      if (turn < 4) await moveToOtherProcess();
      history.push(await send(history));
      expect(refunds.length).toBe(turn);
    }
    const other = await open();
    await other.send([user("退款13800138000")]);
    await other.moveToOtherProcess();
    await other.send([user("取消13800138000")]);
    expect(other.refunds.length).toBe(2);
  });

  test("another number is a new message, though it is stored as the same text", async () => {
    const { send, refunds } = await open();
    await send([user("Refund 13800138000.")]);
    await send([user("Refund 13900139000.")]);
    expect(refunds.length).toBe(2);
  });
});
