import { describe, expect, test } from "vitest";
import { chromiumPath } from "../scripts/chromium.mjs";
import { gate, tool } from "../src/server/serve.fixture.ts";
import { scriptedModel } from "../src/testing/index.ts";
import { calls, PATIENCE, press, say, sees, sharedBrowser, textsOf } from "./browser.fixture.ts";

describe.skipIf(!chromiumPath && !process.env.CI)("requests in the console", () => {
  const open = sharedBrowser();

  async function openBookings(script) {
    const booked = [];
    const book = tool("book", ({ box }) => String(booked.push(box)), { approval: true });
    return { booked, ...(await open(script, { tools: [book] })) };
  }

  test.each(["thread", "inbox"])("a double click in the %s approves only the card that was read", async (place) => {
    const { page, booked } = await openBookings([
      calls(["book", { box: "A" }]),
      calls(["book", { box: "B" }]),
      "Done.",
    ]);
    await say(page, "Book both");
    if (place === "inbox") await page.getByRole("link", { name: "Inbox 1" }).click();
    // Clicks the next card in the moment when it appears, as a click that was meant for the first card would.
    await page.evaluate(() => {
      const observer = new MutationObserver(() => {
        if (document.querySelector(".request dd")?.textContent !== "B") return;
        observer.disconnect();
        document.querySelector(".request .primary").click();
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    await press(page, "Approve");
    await textsOf(page, ".request dd").toEqual(["B"]);
    await page.locator(".request .primary[aria-disabled=false]").dispatchEvent("click", { detail: 2 });
    await press(page, "Deny");
    await page.locator(".request").waitFor({ state: "detached" });
    expect(booked).toEqual(["A"]);
  });

  test("a denial that comes after an approval elsewhere says that it was not used", async () => {
    const { page, world, booked } = await openBookings([calls(["book", { box: "A" }]), "Booked."]);
    await say(page, "Book");
    const session = world.agent.session({ sessionId: "s1" });
    await page.route("**/respond", async (route) => {
      await session.respond(route.request().postDataJSON().id, { decision: "approve" });
      await route.continue();
    });
    await press(page, "Deny");
    await sees(page, "Booked.");
    await sees(page, "Your answer was not used");
    expect(booked).toEqual(["A"]);
  });

  test("each child's card names it", async () => {
    const spawn = (goods) => ["agent_spawn", { agent_id: "general", task: `Ship ${goods}` }];
    const { page } = await openBookings(
      scriptedModel((_, n) => (n ? calls(["book", {}]) : calls(spawn("tea"), spawn("silk")))),
    );
    await say(page, "Go");
    for (const goods of ["tea", "silk"]) await page.locator(".request").getByText(`Ship ${goods}`).waitFor();
  });

  test("a question takes the focus, and the calls show the answer, a denial's reason and a write in doubt", async () => {
    const paying = gate();
    const pay = tool(
      "pay",
      (_, { signal }) =>
        new Promise((_, reject) => {
          signal.addEventListener("abort", () => reject(signal.reason));
          paying.open();
        }),
    );
    const script = [calls(["ask_user", { question: "Which port?" }]), calls(["book", {}]), calls(["pay", {}])];
    const { page } = await open(script, { askUser: true, tools: [tool("book", () => "", { approval: true }), pay] });
    await say(page, "Go");
    await page.locator(".request textarea:focus").fill("Ningbo");
    await page.keyboard.press("Enter");
    await page.getByLabel("Reason").fill("Too dear");
    await press(page, "Deny");
    await page.locator(".composer textarea:focus").waitFor();
    await paying.opened;
    await press(page, "Stop");
    await textsOf(page, ".tool .gist").toEqual(["Ningbo · Which port?", "Denied · Too dear", "May have happened"]);
  });

  test("the inbox and the search show a failure for as long as it lasts", async () => {
    const { page, world } = await open(["Yes."]);
    await say(page, "Tea");
    await sees(page, "Yes.");
    await page.locator("#search").fill("Tea");
    await textsOf(page, ".session mark").toEqual(["Tea"]);
    await page.getByRole("link", { name: "Inbox" }).click();
    await sees(page, "Nothing waits for you");
    await world.stop();
    await page.locator("#search").fill("Silk");
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await sees(page, "cannot be reached");
    await page.locator(".sessions [role=alert]").waitFor();
    expect(await page.locator(".session, .empty").count()).toBe(0);
    await world.start();
    await expect.poll(() => page.getByRole("alert").count(), PATIENCE).toBe(0);
    await sees(page, "Nothing waits for you");
  });
});
