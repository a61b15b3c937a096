import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../scripts/chromium.mjs";
import { createHarnessAgent } from "../src/index.ts";
import { createServer } from "../src/server/index.ts";
import { gate, silent } from "../src/server/serve.fixture.ts";
import { scriptedModel } from "../src/testing/index.ts";
import { folder } from "../test/folder.ts";

export const PATIENCE = { timeout: Number(process.env.PATIENCE_MS ?? 60_000) };
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const ANSWERS = ".turn > .prose";
export const calls = (...list) => ({ calls: list.map(([name, args]) => ({ name, args })) });

/** Says half of its answer, and the rest once the gate opens. */
export function haltingModel() {
  const { open, opened } = gate();
  const requests = [];
  async function generate(request, { emit }) {
    requests.push({ ...request, messages: [...request.messages] });
    emit({ type: "text", text: "First half. " });
    await opened;
    emit({ type: "text", text: "Second half." });
    return { text: "First half. Second half." };
  }
  return { id: "halting", generate, open, requests };
}

/** A harness on SQLite behind a real server, which can be stopped and started again at the same address. */
export async function serveConsole(model, options = {}, settings = {}) {
  const root = folder();
  const world = { root, url: "", agent: undefined, stop: async () => {}, start };
  async function start() {
    const places = { workspace: join(root, "workspace"), store: join(root, "belay.db") };
    const agent = await createHarnessAgent({ name: "support", model, logger: silent, ...places, ...options });
    const server = await createServer({ agents: [agent], logger: silent, ...settings });
    const { url } = await server.listen({ port: world.url ? Number(new URL(world.url).port) : 0 });
    const stop = async () => void (await Promise.all([server.close({ drainMs: 0 }), agent.close({ drainMs: 0 })]));
    Object.assign(world, { url, agent, stop });
  }
  await start();
  onTestFinished(() => world.stop());
  return world;
}

/** Fails the test if the page throws, breaks its content policy, or asks anything of another origin. */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: "reduce",
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE.timeout);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().includes(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Starts one browser for a suite. Returns a function that serves a script or a model, and opens the session `s1`. */
export function sharedBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
  return async function open(script, options?, settings?, pageOptions?) {
    const model = Array.isArray(script) ? scriptedModel(script) : script;
    const world = await serveConsole(model, options, settings);
    return { model, world, page: await openPage(browser, `${world.url}/#session=s1`, pageOptions) };
  };
}

export async function say(page, text) {
  await page.locator(".composer textarea").fill(text);
  await page.keyboard.press("Enter");
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).last().click();
export const sees = (page, text) => page.getByRole("main").getByText(text).first().waitFor();
export const textsOf = (page, selector) =>
  expect.poll(async () => (await page.locator(selector).allTextContents()).map((text) => text.trim()), PATIENCE);

const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export async function violationsOn(page) {
  await page.evaluate(axe);
  const { violations } = await page.evaluate("axe.run()");
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}
