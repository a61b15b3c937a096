// Drives the Operations page and a manager's inbox in a real browser. See console.test.ts.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chromiumPath, launchChromium } from "../scripts/chromium.mjs";
import { saveUndelivered } from "../src/runtime/outbox/undelivered.ts";
import { tool } from "../src/server/serve.fixture.ts";
import { createMemoryStore } from "../src/stores/memory/index.ts";
import { scriptedModel } from "../src/testing/index.ts";
import { calls, openPage, PATIENCE, press, say, sees, serveConsole, textsOf, violationsOn } from "./browser.fixture.ts";

const apiKeys = [
  { key: "ana-key", user: "ana", tenant: "acme" },
  { key: "li-key", user: "li", roles: ["manager"], tenant: "acme" },
  { key: "olga-key", user: "olga", roles: ["operator"], tenant: "acme" },
];
const ana = { userId: "ana", sessionId: "s1", auth: { tenant: "acme" } };
const costing = (text, inputTokens) => ({ text, usage: { inputTokens, outputTokens: 100 } });

describe.skipIf(!chromiumPath && !process.env.CI)("operations in the console, where Chromium is installed", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  const serve = (script, options?) =>
    serveConsole(scriptedModel(script), { memory: false, ...options }, { auth: { apiKeys } });

  async function signIn(url, who) {
    const page = await openPage(browser, url);
    await page.getByLabel("API key").fill(`${who}-key`);
    await press(page, "Sign in");
    return page;
  }

  test("an operator sees spend, takes over, answers, hands back, and erases the user", async () => {
    const { url, agent } = await serve([costing("Hello.", 900), costing("Hello.", 400), costing("Hello.", 7000)]);
    await agent.call("Where is my order?", ana);
    await agent.call("Hi", { ...ana, userId: "cy" });
    await agent.call("Foreign", { userId: "bo", auth: { tenant: "zenith" } });
    const page = await signIn(url, "olga");
    await page.getByRole("link", { name: "Operations" }).click();
    await textsOf(page, '[aria-label="By user"] span').toEqual(["ana", "1k", "cy", "500"]);
    expect(await violationsOn(page)).toEqual([]);

    await page.getByRole("link", { name: "Sessions" }).click();
    await textsOf(page, ".records a").toEqual(["Hi", "Where is my order?"]);
    await page.getByRole("link", { name: "Where is my order?" }).click();
    await sees(page, "Hello.");
    await press(page, "Take over");
    await page.getByLabel("Your answer").fill("Olga here.");
    await press(page, "Send");
    await textsOf(page, ".turn > .prose").toEqual(["Hello.", "Olga here."]);
    expect((await agent.call("Thank you!", ana)).text).toBe("");
    await sees(page, "Thank you!");
    expect(await violationsOn(page)).toEqual([]);
    await press(page, "Hand back");
    await sees(page, "Take over to answer");

    await press(page, "Erase the user");
    await page.getByLabel("Type the user's id").fill("ana");
    await press(page, "Erase");
    await textsOf(page, ".records a").toEqual(["Hi"]);
    await press(page, "Failed");
    await sees(page, "There is nothing to list.");
    await page.getByRole("link", { name: "Audit" }).click();
    const acts = ["Erased the user", "Handed back", "Answered the user", "Took over"];
    await textsOf(page, ".records td").toEqual(expect.arrayContaining(acts));
    await press(page, "中文");
    await sees(page, "交还智能体");
  });

  test("an operator sees the notices that were given up in their tenant", async () => {
    const store = createMemoryStore();
    const { url } = await serve([], { store });
    const page = await signIn(url, "olga");
    await page.getByRole("link", { name: "Operations" }).click();
    await page.getByRole("link", { name: "Notices" }).click();
    await sees(page, "There is nothing to list.");

    const failure = { destination: "https://desk.example", attempts: 80, error: "it answered <b>503</b>", body: {} };
    for (const [userId, tenant] of Object.entries({ ana: "acme", bo: "zenith" })) {
      await saveUndelivered(store, "support", {
        ...failure,
        id: userId,
        at: Date.now(),
        userId,
        tenant,
        sessionId: "s1",
      });
    }
    await page.getByRole("link", { name: "Spend" }).click();
    await page.getByRole("link", { name: "Notices" }).click();
    const row = [expect.any(String), "ana", "s1", "80", "https://desk.example: it answered <b>503</b>"];
    await textsOf(page, ".records td").toEqual(row);
    expect(await violationsOn(page)).toEqual([]);
  });

  test("a customer can only deny a request that waits for a manager", async () => {
    const refund = tool("refund", () => "sent", { approval: { by: ["manager"] } });
    const { url } = await serve([calls(["refund", { usd: 900 }]), "Withdrawn."], { tools: [refund] });
    const page = await signIn(url, "ana");
    await say(page, "Refund me.");
    await sees(page, "manager");
    await textsOf(page, ".request button").toEqual(["Deny"]);
    await press(page, "Deny");
    await sees(page, "Withdrawn.");
  });

  test("a manager approves another user's request with changed arguments", async () => {
    const paid = [];
    const refund = tool("refund", ({ usd }) => paid.push(usd), { approval: { by: ["manager"] } });
    const { url, agent } = await serve([calls(["refund", { usd: 900 }]), "Done."], { tools: [refund] });
    await agent.call("Refund me.", ana);
    const page = await signIn(url, "li");
    await page.getByRole("link", { name: "Inbox 1" }).click();
    expect(await page.getByRole("link", { name: "Operations" }).count()).toBe(0);
    await press(page, "Edit the arguments");
    await page.getByLabel("Arguments, as JSON").fill('{ "usd": ');
    await sees(page, "must be one JSON object");
    await page.getByLabel("Arguments, as JSON").fill('{ "usd": 90 }');
    expect(await violationsOn(page)).toEqual([]);
    await press(page, "Approve with changes");
    await sees(page, "Nothing waits for you");
    await expect.poll(() => paid, PATIENCE).toEqual([90]);
  });
});
