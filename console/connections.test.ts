// Drives the built console (`npm run build`) in a real browser, against a real server.
import { expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../scripts/chromium.mjs";
import { bookTool, consent, KEY, REDIRECT_URL, startProvider } from "../src/runtime/credentials/provider.fixture.ts";
import { scriptedModel } from "../src/testing/index.ts";
import { calls, openPage, press, say, sees, serveConsole, textsOf, violationsOn } from "./browser.fixture.ts";

test.skipIf(!chromiumPath && !process.env.CI)(
  "a user signs in from the card, and manages their connections",
  async () => {
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const provider = await startProvider();
    const world = await serveConsole(scriptedModel([calls(["book", {}]), "It is booked."]), {
      tools: [bookTool(provider)],
      credentials: { key: KEY, redirectUrl: REDIRECT_URL },
    });
    const page = await openPage(browser, world.url);
    await say(page, "Book it");
    const link = await page.getByRole("link", { name: "Sign in to crm" }).getAttribute("href");
    expect(await violationsOn(page)).toEqual([]);
    const { pathname, search } = await consent(link, "ana");
    await sees(await openPage(browser, world.url + pathname + search), "Signed in");
    await sees(page, "It is booked.");

    await page.getByRole("link", { name: "Connections" }).click();
    await page.getByLabel("Name").fill("邮箱");
    await page.getByLabel("Secret").fill("nightingale");
    await press(page, "Save");
    await textsOf(page, ".connections b").toEqual(["crm", "邮箱"]);
    expect(await violationsOn(page)).toEqual([]);
    await press(page, "Sign out of crm");
    await textsOf(page, ".connections b").toEqual(["邮箱"]);
    expect([await world.agent.credentials().list(), provider.served]).toEqual([["邮箱"], ["ana"]]);
  },
);
