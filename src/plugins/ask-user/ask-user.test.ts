import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, harness, said, sqliteFile } from "../../../test/agents.ts";

test("a question may be asked while exploring, and waits across a restart", async () => {
  const model = scriptedModel([call("ask_user", { question: "Which port?" }), "Ningbo it is."]);
  const options = { model, store: sqliteFile(), askUser: true, permissions: { mode: "explore" } };
  const first = await harness(options);
  const { pending, turnId } = await first.call("Ship it.", ana);
  expect(pending).toMatchObject([{ kind: "question", args: { question: "Which port?" } }]);
  await first.close();
  const session = (await harness(options)).session(ana);
  await session.respond(pending[0].id, { result: "Ningbo" });
  expect([(await session.wait(turnId)).text, said(model.requests[1], "tool")]).toEqual(["Ningbo it is.", ["Ningbo"]]);
});
