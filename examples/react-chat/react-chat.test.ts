import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../../scripts/chromium.mjs";
import { gate } from "../../test/agents.ts";
import { startApp } from "./app.ts";

test.skipIf(!chromiumPath && !process.env.CI)(
  "the page approves, is reloaded in mid-turn, regenerates and stops",
  async () => {
    const [asked, answer, askedAgain] = [gate(), gate(), gate()];
    const model = scriptedModel([
      { toolCalls: [{ name: "book", args: { port: "Ningbo" } }] },
      () => {
        asked.open();
        return answer.opened.then(() => "It sails on Friday.");
      },
      "You are booked already.",
      () => new Promise(() => askedAgain.open()),
    ]);
    const app = await startApp(model, 0);
    onTestFinished(app.close);
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const click = (name) => page.getByRole("button", { name }).click();
    const words = () => expect.poll(() => page.locator("main p").allTextContents(), { timeout: 30_000 });

    await page.goto(app.url);
    await page.getByLabel("Message").fill("Book Ningbo.");
    await click("Send");
    await click("Approve");
    await asked.opened;
    await Promise.all([page.waitForResponse(/\/stream$/), page.reload()]);
    answer.open();
    await words().toEqual(["Book Ningbo.", "It sails on Friday."]);
    expect(await page.locator("code").allTextContents()).toEqual(['book {"port":"Ningbo"}: output-available']);

    await click("Regenerate");
    await words().toEqual(["Book Ningbo.", "You are booked already."]);
    await page.getByLabel("Message").fill("Thanks.");
    await click("Send");
    await askedAgain.opened;
    await click("Stop");
    await page.locator("[type=submit]:enabled").waitFor();
    await page.reload();
    await words().toEqual(["Book Ningbo.", "You are booked already.", "Thanks."]);
  },
);
