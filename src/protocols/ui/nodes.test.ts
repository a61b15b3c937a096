import { lastAssistantMessageIsCompleteWithApprovalResponses as sendAutomaticallyWhen } from "ai";
import { expect, test } from "vitest";
import { nextEvent } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { createHarnessAgent } from "../../index.ts";
import { agentOf, folder, gate, serveAgents, tool } from "../../server/serve.fixture.ts";
import { call } from "../serve.fixture.ts";
import { chatAt, loadMessages, page, toolsOf } from "./chat.fixture.ts";

const ana = { userId: "ana", sessionId: "s1" };
const soon = (read) => expect.poll(read, { timeout: 30_000 });
const approvalOn = (chat) => chat.lastMessage.parts.find(({ state }) => state === "approval-requested").approval;
const spawn = (more?) => call("agent_spawn", { agent_id: "general", task: "Pay for tea.", ...more });

onEachStore((newStore) => {
  /** Two servers on one store. Only `near` runs turns. */
  async function twoNodes(script, options = {}) {
    const shared = { store: await newStore(), workspace: folder(), memory: false, web: false, ...options };
    const { agent } = await agentOf(script, shared, createHarnessAgent);
    const other = await agentOf([], { ...shared, worker: false }, createHarnessAgent);
    return { agent, near: (await serveAgents([agent])).url, far: (await serveAgents([other.agent])).url };
  }

  test("a child's approval is answered on another node, and a reload there resumes the turn with nothing twice", async () => {
    const [paid, asked, finish] = [[], gate(), gate()];
    function lastWords() {
      asked.open();
      return finish.opened.then(() => "Paid.");
    }
    const { near, far } = await twoNodes(
      [{ text: "Asking. ", ...spawn() }, call("pay", { usd: 9 }), "Done.", lastWords],
      {
        tools: [tool("pay", ({ usd }) => paid.push(usd), { approval: true })],
      },
    );
    const first = chatAt(near);
    await first.sendMessage({ text: "Pay." });
    expect(approvalOn(first).descriptor).toMatchObject({ kind: "approval", from: { label: "general" } });

    const second = chatAt(far, { messages: await loadMessages(far), sendAutomaticallyWhen });
    expect(toolsOf(second.lastMessage)).toEqual(toolsOf(first.lastMessage));
    await second.addToolApprovalResponse({ id: approvalOn(second).id, approved: true });
    await asked.opened;
    const reloaded = chatAt(far, { messages: await loadMessages(far), sendAutomaticallyWhen });
    const resumed = reloaded.resumeStream();
    await soon(() => reloaded.status).not.toBe("ready");
    finish.open();
    await resumed;
    await soon(() => second.status).toBe("ready");
    for (const chat of [second, reloaded, chatAt(near, { messages: await loadMessages(near) })]) {
      expect(page(chat)).toEqual(["Pay.", "Asking. Paid."]);
      expect(toolsOf(chat.lastMessage)).toContain("tool-agent_spawn output-available");
      expect(toolsOf(chat.lastMessage).filter((each) => !each.endsWith("output-available"))).toEqual([]);
    }
    expect(paid).toEqual([9]);
  });

  test("another node regenerates a running turn, and knows a message that is sent again", async () => {
    const asked = gate();
    const { agent, near, far } = await twoNodes([() => new Promise(() => asked.open()), "Friday."]);
    const first = chatAt(near);
    const sent = first.sendMessage({ text: "When?" });
    await asked.opened;
    const second = chatAt(far, { messages: await loadMessages(far) });
    await Promise.all([second.regenerate(), sent]);
    const again = chatAt(far);
    await again.sendMessage(first.messages[0]);
    expect([page(second), page(again)]).toEqual(Array(2).fill(["When?", "Friday."]));
    expect(await agent.session(ana).transcript()).toHaveLength(2);
  });

  test("the page cannot approve for a role, and loads what the approver decided", async () => {
    const { agent, far } = await twoNodes([call("pay"), "Paid."], {
      tools: [tool("pay", () => "paid", { approval: { by: ["manager"] } })],
    });
    const chat = chatAt(far, { sendAutomaticallyWhen });
    await chat.sendMessage({ text: "Pay." });
    const { id, descriptor } = approvalOn(chat);
    await chat.addToolApprovalResponse({ id, approved: true });
    await soon(() => chat.error?.message).toContain("role manager");
    await agent.session(ana).respond(id, { decision: "approve" }, { by: { userId: "li", roles: descriptor.by } });
    await chat.sendMessage();
    expect([page(chat), toolsOf(chat.lastMessage)]).toEqual([["Pay.", "Paid."], ["tool-pay output-available"]]);
  });

  test("a child's result from the background is marked as not the user's", async () => {
    const childMayEnd = gate();
    const { agent, far } = await twoNodes(({ messages }) => {
      const { content } = messages.at(-1);
      if (content === "Pay for tea.") return childMayEnd.opened;
      return content === "Pay." ? spawn({ timeout_seconds: 0 }) : "Noted.";
    });
    await chatAt(far).sendMessage({ text: "Pay." });
    const delivered = nextEvent(agent, ({ origin }) => origin);
    childMayEnd.open("Paid.");
    await agent.session(ana).wait((await delivered).turnId);
    const origins = (await loadMessages(far))
      .filter(({ role }) => role === "user")
      .map((each) => each.metadata?.origin);
    expect(origins).toEqual([undefined, { kind: "background" }]);
  });
});
