// Drives the built console (`npm run build`) in a real browser, against a real server.
import { expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../scripts/chromium.mjs";
import { scriptedModel } from "../src/testing/index.ts";
import { workflow } from "../test/agents.ts";
import { calls, openPage, press, say, sees, serveConsole, textsOf, violationsOn } from "./browser.fixture.ts";

const ROWS = ".workflow-steps li";

const ship = workflow("ship", async (_, flow) => {
  const sailed = flow.waitFor("sailed");
  const deadline = flow.sleep(new Date("2900-01-31T09:00Z"));
  // More commits than the page reads at first.
  for (let done = 0; done < 90; done++) await flow.step("look", () => done, { effect: "read" });
  await flow.step("book", () => "B1");
  return Promise.race([sailed, deadline]);
});

test.skipIf(!chromiumPath && !process.env.CI)(
  "a workflow's waits and the scheduled turns show, also after a reload",
  async () => {
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const world = await serveConsole(scriptedModel([calls(["ship", {}]), "It has sailed."]), { tools: [ship] });
    const session = world.agent.session({ sessionId: "s1" });
    await session.submit("Renew the contract.", { at: "2900-03-01T08:00Z" });
    const page = await openPage(browser, `${world.url}/#session=s1`, { timezoneId: "UTC" });
    await say(page, "Ship it");
    const waits = ["Wait for the signal sailed", expect.stringMatching(/^Sleepuntil Jan 31, 2900.*9:00/), "book"];
    await textsOf(page, ROWS).toEqual(expect.arrayContaining(waits));

    await page.reload();
    await textsOf(page, ROWS).toEqual(expect.arrayContaining(waits));
    await textsOf(page, ".pill").toEqual(["Working"]);
    await textsOf(page, ".scheduled .gist").toEqual(["Renew the contract."]);
    expect(await violationsOn(page)).toEqual([]);
    await press(page, "Cancel");
    await textsOf(page, ".scheduled").toEqual([]);
    expect(await session.scheduled()).toEqual([]);

    await page.getByRole("button", { name: "中文" }).click();
    await textsOf(page, ROWS).toContain("等待信号 sailed");
    await session.signal("sailed", "Aurora");
    await sees(page, "It has sailed.");
    await textsOf(page, `${ROWS} small`).toEqual([]);
  },
  120_000,
);
