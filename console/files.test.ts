// Drives the built console (`npm run build`) in a real browser, against a real server.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../scripts/chromium.mjs";
import { scriptedModel } from "../src/testing/index.ts";
import { never } from "../test/agents.ts";
import { pdf } from "../test/documents.ts";
import { calls, openPage, say, sees, serveConsole, textsOf, violationsOn } from "./browser.fixture.ts";

/** Gives the composer a file, as a paste or a drop does. */
function transfer(field, [kind, name]) {
  const data = new DataTransfer();
  data.items.add(new File([`text of ${name}`], name));
  const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  field.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, init) : new DragEvent(kind, init));
}

test.skipIf(!chromiumPath && !process.env.CI)("files are picked, pasted and dropped, and one comes back", async () => {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const write = ["write_file", { path: "报价.csv", content: "port,rate" }];
  const model = scriptedModel([calls(write), calls(["share_file", { path: "报价.csv" }]), "Here it is.", "Read."]);
  const world = await serveConsole(model, { memory: false });
  const page = await openPage(browser, `${world.url}/#session=s1`);
  const buffer = Buffer.from(pdf([[["Ningbo rates", 72, 700]]]));
  await page.locator("[type=file]").setInputFiles({ name: "rates.pdf", mimeType: "application/pdf", buffer });
  await textsOf(page, ".attachments .file").toHaveLength(1);
  await page.locator(".composer textarea").evaluate(transfer, ["paste", "pasted.txt"]);
  await textsOf(page, ".attachments .file").toHaveLength(2);
  await page.locator("body").evaluate(transfer, ["drop", "dropped.txt"]);
  await textsOf(page, ".attachments .file").toHaveLength(3);
  await say(page, "Make a quote");
  await sees(page, "Here it is.");
  expect(JSON.stringify(model.requests[0].messages)).toMatch(/Ningbo rates.*text of pasted.*text of dropped/);
  await textsOf(page, ".said .file").toEqual(["rates.pdf", "pasted.txt", "dropped.txt"]);
  await textsOf(page, ".bubble").toEqual(["Make a quote"]);

  await page.reload();
  const downloaded = page.waitForEvent("download");
  await page.getByRole("button", { name: /^报价\.csv/ }).click();
  expect(readFileSync(await (await downloaded).path(), "utf8")).toBe("port,rate");
  expect(await violationsOn(page)).toEqual([]);

  await page.locator("body").evaluate(transfer, ["drop", "alone.txt"]);
  await textsOf(page, ".attachments .file").toHaveLength(1);
  await page.locator(".composer textarea").press("Enter");
  await textsOf(page, ".bill option").toEqual(["Make a quote", "alone.txt"]);
});

test.skipIf(!chromiumPath && !process.env.CI)("a file that was not read yet comes back as a file", async () => {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const model = scriptedModel(() => (model.requests.length > 1 ? "Read it." : never));
  const world = await serveConsole(model, { memory: false });
  const page = await openPage(browser, `${world.url}/#session=s1`);
  await say(page, "Begin");
  await expect.poll(() => model.requests).toHaveLength(1);
  const field = page.locator(".composer textarea");
  await field.evaluate(transfer, ["paste", "late.txt"]);
  await textsOf(page, ".attachments .file").toHaveLength(1);
  await say(page, "And this");
  await textsOf(page, ".unread .file").toEqual(["late.txt"]);

  await page.getByRole("button", { name: "Stop" }).click();
  await textsOf(page, ".attachments .file").toEqual(["late.txt"]);
  expect(await field.inputValue()).toBe("And this");
  await page.getByRole("button", { name: "Send" }).click();
  await sees(page, "Read it.");
  expect(JSON.stringify(model.requests[1].messages)).toMatch(/And this.*uploads.*text of late/);
});
