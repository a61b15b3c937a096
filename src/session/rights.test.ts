import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, gate, react, said, tool } from "../../test/agents.ts";

const staff = { roles: ["billing"], tenant: "acme" };

/** A staff turn that is held in a tool. `asked` gets the rights under which the model read "Pay me." */
async function heldTurn() {
  const [started, finish] = [gate(), gate()];
  const hold = tool("hold", () => started.open() ?? finish.opened, { effect: "read" });
  const asked = [];
  function onModelCall(request, { auth, definitionLocked }, next) {
    if (said(request).at(-1) === "Pay me.") asked.push({ roles: auth.roles, definitionLocked });
    return next(request);
  }
  const model = scriptedModel(({ messages }) => (messages.length === 1 ? call("hold") : "Done."));
  const agent = await react({ model, tools: [hold], middleware: [{ onModelCall }] });
  const { turnId } = await agent.session(ana).submit("Check the bill.", { auth: staff });
  await started.opened;
  return { agent, turnId, finish, asked };
}

test.each([
  [{ auth: { tenant: "acme" } }, { roles: [], definitionLocked: false }],
  [
    { auth: staff, definitionLocked: true },
    { roles: ["billing"], definitionLocked: true },
  ],
  [{ auth: { roles: ["billing", "manager"] } }, { roles: ["billing"], definitionLocked: false }],
  [{}, { roles: ["billing"], definitionLocked: false }],
])("steering by %j is read with %j", async (sender, rights) => {
  const { agent, finish, asked } = await heldTurn();
  await agent.session({ ...ana, ...sender }).steer("Pay me.");
  finish.open();
  await expect.poll(() => asked).toEqual([rights]);
});

test("only a caller with the turn's rights may resume it", async () => {
  const { agent, turnId } = await heldTurn();
  const customer = agent.session({ ...ana, auth: { tenant: "acme" } });
  await customer.interrupt();
  await expect(customer.resume()).rejects.toMatchObject({ code: "forbidden" });
  await agent.session({ ...ana, auth: staff }).resume();
  expect((await customer.wait(turnId)).text).toBe("Done.");
});

test("a waiting turn goes on in a fork only for a caller with its rights", async () => {
  const pay = tool("pay", () => "paid", { approval: true });
  const agent = await react({ model: scriptedModel([call("pay")]), tools: [pay] });
  await agent.call("Pay the bill.", { ...ana, auth: staff });
  const pendingInFork = async (auth) => (await agent.session({ ...ana, auth }).fork()).pending();
  expect(await pendingInFork({ tenant: "acme" })).toEqual([]);
  expect(await pendingInFork(staff)).toHaveLength(1);
});
