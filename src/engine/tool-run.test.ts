import { expect, test } from "vitest";
import { ana, collect, gate, harness, never, ofType, react, said, sqliteFile, tool } from "../../test/agents.ts";
import { assertReplay } from "../testing/replay.ts";
import { scriptedModel } from "../testing/scripted-model.ts";

const echo = tool("echo", ({ value }) => value);
const outcomeOf = async (session, name, args?) => session.wait((await session.run(name, args)).turnId);

test("run gives text as text and JSON as JSON, calls no model, and is seen by later turns and a replay", async () => {
  const model = scriptedModel(["Seen."]);
  const agent = await react({ model, tools: [echo] });
  const session = agent.session(ana);
  for (const value of ["123", 123, { vessel: "Aurora" }, false, "", null]) {
    expect((await outcomeOf(session, "echo", { value })).output).toEqual(value);
  }
  expect(model.requests).toEqual([]);
  const events = await collect(session.events({ follow: false }));
  expect(ofType(events, "tool_call_end")[0]).toMatchObject({ name: "echo", args: { value: "123" } });
  expect(ofType(events, "model_call_start")).toEqual([]);

  await agent.call("Which ship?", ana);
  expect(said(model.requests[0], "tool")).toContain('{"vessel":"Aurora"}');
  await assertReplay(session.export(), { model, tools: [echo] }, { harness: false });
});

test("the output is whole when the result is evicted, and is the middleware's when one changes it", async () => {
  const mask = {
    async onActing(call, _, next) {
      const result = await next();
      return call.args.secret ? { ...result, content: "masked" } : result;
    },
  };
  const session = (await harness({ model: scriptedModel([]), tools: [echo], middleware: [mask] })).session(ana);
  const value = Array.from({ length: 20_000 }, (_, index) => ({ index }));
  expect((await outcomeOf(session, "echo", { value })).output).toEqual(value);
  expect(said(await session.state(), "tool")[0].length).toBeLessThan(50_000);
  expect((await outcomeOf(session, "echo", { value, secret: true })).output).toBe("masked");
});

test.each([
  ["sink", {}, "turn_failed", "no space"],
  ["ecoh", {}, "invalid_input", "Did you mean echo?"],
  ["purge", {}, "invalid_input", "denied"],
  ["no such", {}, "invalid_input", "name"],
  ["echo", [1], "invalid_input", "args must be an object"],
])("a run of %s with %j fails with %s", async (name, args, code, cause) => {
  const tools = [echo, tool("sink", () => Promise.reject(new Error("no space"))), tool("purge", () => "gone")];
  const session = (await react({ model: scriptedModel([]), tools, permissions: { deny: ["purge"] } })).session(ana);
  await expect(outcomeOf(session, name, args)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
  await expect(session.resume()).rejects.toMatchObject({ code: "not_found" });
});

test("a write that was running when its process stopped is asked about, and steering waits for the next turn", async () => {
  const started = gate();
  let runs = 0;
  const book = tool("book", () => {
    started.open(++runs);
    return never;
  });
  const options = { store: sqliteFile(), model: scriptedModel(["Steered."]), tools: [book] };
  const first = await react(options);
  const { turnId } = await first.session(ana).run("book");
  await started.opened;
  await first.session(ana).steer("And then?");
  await first.close({ drainMs: 0 });

  const session = (await react(options)).session(ana);
  const { pending } = await session.wait(turnId);
  expect(pending).toMatchObject([{ kind: "uncertain", tool: "book" }]);
  await session.respond(pending[0].id, { result: { booking: 7 } });
  expect([(await session.wait(turnId)).output, runs]).toEqual([{ booking: 7 }, 1]);
  await expect.poll(async () => said({ messages: await session.transcript() }).at(-1)).toBe("Steered.");
});
