import { expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { serve } from "../serve.fixture.ts";

const user = (name, rest?) => ({ key: `${name}-key`, user: name, ...rest });
const apiKeys = [
  user("ana", { tenant: "a" }),
  user("bo", { tenant: "b" }),
  user("olga", { tenant: "a", roles: ["operator"] }),
];

test("the client renames, rates and rewinds, and an operator lists the tenant's ratings until they are deleted", async () => {
  const { url, agent } = await serve(() => "ok", {}, { auth: { apiKeys } });
  const connect = (name) => createClient({ url, token: `${name}-key` }).agent("support");
  async function rate(name, score) {
    const session = connect(name).session("s1");
    const { turnId } = await session.wait((await session.submit("Go.")).turnId);
    await session.feedback(turnId, { score: 1 });
    await session.feedback(turnId, { score, comment: name });
    return turnId;
  }
  const [first, second] = [await rate("ana", 1), await rate("ana", -1), await rate("bo", -1)];
  const session = connect("ana").session("s1");
  await session.update({ title: "三月\n船期" });
  await expect(session.update({ title: " " })).rejects.toMatchObject({ code: "invalid_input" });
  await expect(session.withdraw(first)).rejects.toMatchObject({ code: "not_found" });
  expect(await session.rewind({ beforeTurn: second })).toEqual({ writes: [], conflicts: [] });
  expect((await session.snapshot()).turns).toMatchObject([{ turnId: first, feedback: { score: 1, comment: "ana" } }]);
  expect(await agent.sessions({ userId: "ana" })).toMatchObject([{ title: "三月 船期" }]);

  const { admin } = connect("olga");
  const page = await admin.feedback({ limit: 1 });
  expect(page.feedback).toMatchObject([{ userId: "ana", turnId: second, score: -1 }]);
  expect((await admin.feedback({ before: page.next })).feedback).toMatchObject([{ turnId: first }]);
  expect((await admin.feedback({ score: -1 })).feedback).toHaveLength(1);
  await session.delete();
  expect((await admin.feedback()).feedback).toEqual([]);
  await rate("ana", 1);
  await agent.eraseUser("ana");
  expect((await admin.feedback()).feedback).toEqual([]);
});
