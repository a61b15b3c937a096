import { expect, test } from "vitest";
import { collect, gate, workflow } from "../../../test/agents.ts";
import { createClient } from "../../client/index.ts";
import { as, SESSION, serve } from "../serve.fixture.ts";

test("only a trusted key sends a signal, and its name may be any text", async () => {
  const { url, ask } = await serve([], { tools: [workflow("track", (_, flow) => flow.waitFor("到港/eta"))] });
  expect((await ask(`${SESSION}/signals/eta`, { value: 1 })).status).toBe(403);
  const client = createClient({ url, headers: { ...as("backend"), "x-user-id": "ana" } });
  const session = client.agent("support").session("s1");
  const { turnId } = await session.run("track");
  await session.signal("到港/eta", { day: "周五" });
  expect((await session.wait(turnId)).output).toEqual({ day: "周五" });
});

test("a callback needs no token, and is 404 when guessed, spent, or aimed at a copy", async () => {
  const made = gate();
  const ship = workflow("ship", async (_, flow) => {
    made.open([await flow.callbackPath("sailed"), await flow.callbackPath("sailed")]);
    await flow.ask("Ready?");
    return flow.waitFor("sailed");
  });
  const { agent, send } = await serve([], { tools: [ship] });
  const session = agent.session({ userId: "安娜", sessionId: "s/1" });
  const { turnId } = await session.run("ship");
  const [[path, again], { pending }] = [await made.opened, await session.wait(turnId)];
  const post = async (to, body = { vessel: "Aurora" }) => (await send(to, body, {})).status;

  expect(again).toBe(path);
  expect(Buffer.from(path.split("/").at(-1), "base64url").toString()).not.toMatch(/安娜|s\/1/);

  await session.fork({ sessionId: "copy" });
  const secret = (await collect(session.export())).join().match(/"secret":"(\w+)"/)[1];
  const inCopy = path.replace(/[^/]+$/, Buffer.from(`["安娜","copy","${secret}"]`).toString("base64url"));
  const guesses = [`${path}x`, path.slice(0, -1), path.slice(0, -32), path.replace("support", "other"), inCopy];
  expect(await Promise.all(guesses.map((guess) => post(guess, "not JSON")))).toEqual(guesses.map(() => 404));
  expect([await post(path, "not JSON"), await post(path)]).toEqual([400, 202]);

  await session.respond(pending[0].id, { result: "yes" });
  expect([(await session.wait(turnId)).output, await post(path)]).toEqual([{ vessel: "Aurora" }, 404]);
});
