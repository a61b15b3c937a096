// Drives the built console (`npm run build`) in a real browser, against a real server.
import { createMcpHandler, inputRequired, Server } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../scripts/chromium.mjs";
import { serveFetch } from "../src/plugins/mcp/servers.fixture.ts";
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

test.skipIf(!chromiumPath && !process.env.CI)("an MCP server's question is shown as a form", async () => {
  const properties = {
    boxes: { type: "integer", title: "Boxes", description: "At most 40" },
    port: { type: "string", oneOf: [{ const: "SHA", title: "上海" }] },
    cold: { type: "boolean" },
    extras: { type: "array", items: { type: "string", enum: ["seal", "wash"] } },
    note: { type: "string" },
  };
  const requestedSchema = { type: "object", properties, required: ["boxes", "port"] };
  const answers = [];
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "desk", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "book", inputSchema: { type: "object" } }] }));
    server.setRequestHandler("tools/call", (_, { mcpReq }) => {
      const form = inputRequired.elicit({ message: "What goes?", requestedSchema });
      if (!mcpReq.inputResponses) return inputRequired({ inputRequests: { form } });
      answers.push(mcpReq.inputResponses.form.content);
      return { content: [] };
    });
    return server;
  });
  const mcp = { servers: { desk: { url: await serveFetch(handler.fetch) } } };
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const world = await serveConsole(scriptedModel([calls(["desk__book", {}]), "It is booked."]), { mcp });
  const page = await openPage(browser, world.url);
  await say(page, "Book it");
  await page.getByLabel("Boxes").fill("12");
  expect(await page.getByRole("button", { name: "Answer", exact: true }).isDisabled()).toBe(true);
  await page.getByRole("combobox", { name: "port" }).selectOption({ label: "上海" });
  await page.getByLabel("cold").check();
  for (const extra of ["seal", "wash"]) await page.getByLabel(extra).check();
  expect(await violationsOn(page)).toEqual([]);
  await press(page, "Answer");
  await sees(page, "It is booked.");
  expect(answers).toEqual([{ boxes: 12, port: "SHA", cold: true, extras: ["seal", "wash"] }]);
});
