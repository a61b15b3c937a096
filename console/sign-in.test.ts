import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { chromiumPath } from "../scripts/chromium.mjs";
import { auth } from "../src/server/serve.fixture.ts";
import { press, sees, sharedBrowser } from "./browser.fixture.ts";

describe.skipIf(!chromiumPath && !process.env.CI)("signing out of the console", () => {
  const open = sharedBrowser();
  const storedIn = (page) => page.evaluate("Object.keys({ ...localStorage, ...sessionStorage })");

  async function signInAndDraft(page, key) {
    await page.getByLabel("API key").fill(key);
    await page.keyboard.press("Enter");
    await page.locator(".composer textarea").fill("A private draft");
  }

  test("every tab signs out, and keeps nothing", async () => {
    const { page, world } = await open([], {}, { auth });
    const second = await page.context().newPage();
    await second.goto(world.url);
    for (const tab of [second, page]) await signInAndDraft(tab, "ana-key");
    await press(page, "Sign out");
    await sees(second, "You signed out in another tab");
    expect(await storedIn(second)).toEqual([]);
  });

  test("a JWT that expires signs out and says why, and the next user sees no draft", async () => {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    const keys = [await exportJWK(publicKey)];
    const issuer = createServer((_, response) => response.end(JSON.stringify({ keys })));
    await once(issuer.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => issuer.close().closeAllConnections());
    const jwt = { jwksUrl: `http://127.0.0.1:${issuer.address().port}/`, issuer: "issuer", audience: "belay" };
    const claims = new SignJWT({ sub: "ana", iss: "issuer", aud: "belay" }).setExpirationTime("1h");
    const { page } = await open([], {}, { auth: { ...auth, jwt } });
    await signInAndDraft(page, await claims.setProtectedHeader({ alg: "ES256" }).sign(privateKey));

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await sees(page, "your key has expired");
    expect(await storedIn(page)).toEqual([]);
    await page.getByLabel("API key").fill("bo-key");
    await page.keyboard.press("Enter");
    expect(await page.locator(".composer textarea").inputValue()).toBe("");
  });
});
