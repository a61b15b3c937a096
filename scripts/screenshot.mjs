// Makes docs/images/console.png: a real server runs the freight example's tools and workspace on a scripted model.
// With --all and a folder, it saves every page there too, in both themes and languages and at a phone's width.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { createHarnessAgent } from "belay-harness";
import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";
import { createJiti } from "jiti";
import { launchChromium } from "./chromium.mjs";

const inRepo = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const { all } = parseArgs({ options: { all: { type: "string" } } }).values;
const scratch = mkdtempSync(join(tmpdir(), "belay-screenshot-"));
cpSync(inRepo("examples/freight/workspace"), scratch, { recursive: true });
process.env.FREIGHT_LEDGER = join(scratch, "bookings.jsonl");

const call = (name, args) => ({ name, args });
const lookUp = (vessel) => call("query_vessel_schedule", { vessel });
const TASKS = ["Find a vessel that arrives in time", "Quote the shipment", "Book the containers"];
const todos = (done) =>
  call("todo_write", {
    todos: TASKS.map((content, n) => ({
      content,
      status: n < done ? "completed" : n > done ? "pending" : "in_progress",
    })),
  });
const QUESTION = "Book 130 m³ of furniture, Shanghai to Rotterdam, to arrive by 20 October.";
const CHECK = "Which of MSC AURORA and COSCO HARMONY arrives by 10-20?";
const CHINESE = "宁波到汉堡下一班船几号截关？";
const NOTES = "Keep a note of the quote, with a script for the total";

/** The model's replies, by the message that began the session. */
const SCRIPTS = {
  [QUESTION]: [
    {
      thinking: "The deadline decides the vessel, and the volume decides the containers.",
      calls: [
        call("agent_spawn", { agent_id: "schedule-checker", task: CHECK }),
        call("read_file", { path: "knowledge/rates.md" }),
      ],
    },
    { calls: [todos(2)] },
    {
      text: `**MSC AURORA** (V-2609A) reaches Rotterdam on 17 October. Cargo cut-off is 12 September.

| Item | Quantity | USD |
| --- | --: | --: |
| 40HQ, 上海→鹿特丹 | 2 | 5,000 |
| Handling and documents | | 300 |
| **Total** | | **5,300** |`,
      calls: [call("book_container", { voyage: "V-2609A", type: "40HQ", quantity: 2 })],
    },
  ],
  [CHECK]: [
    { calls: [lookUp("MSC AURORA"), lookUp("COSCO HARMONY")] },
    { text: "Only MSC AURORA: it arrives on 10-17." },
  ],
  [CHINESE]: [
    { calls: [lookUp("COSCO HARMONY")] },
    { text: "**COSCO HARMONY（V-2610B）**的截关日是 9 月 19 日：\n\n- 9 月 22 日从宁波开船\n- 10 月 26 日抵达汉堡" },
  ],
  [NOTES]: [
    { calls: [call("write_file", { path: "quote.md", content: "# Quote\n\nContainers: 5,000\nTotal: 5,000\n" })] },
    {
      calls: [
        call("edit_file", { path: "quote.md", old_string: "Total: 5,000", new_string: "Fees: 300\nTotal: 5,300" }),
      ],
    },
    {
      text: "Saved in [quote.md](quote.md).\n\n```ts\n// Handling is per container.\nconst total = (boxes: number) => boxes * (2500 + 120) + 60;\n```",
    },
  ],
  "Where is EVER LOTUS going?": [{ calls: [lookUp("EVER LOTUS")] }, { text: "From Shenzhen to Los Angeles." }],
};

const tokensIn = (value) => Math.round(JSON.stringify(value).length / 4);
const sentBefore = new Map();

/** Usage is made up as a provider would report it, with the request before as the cached part. */
async function reply(request) {
  const start = request.messages.find(({ content }) => Object.hasOwn(SCRIPTS, content)).content;
  const message = SCRIPTS[start][request.messages.filter(({ role }) => role === "assistant").length];
  const usage = {
    inputTokens: tokensIn(request),
    cachedTokens: sentBefore.get(start) ?? 0,
    outputTokens: tokensIn(message),
  };
  sentBefore.set(start, usage.inputTokens);
  await sleep(200 + 6 * usage.outputTokens);
  return { ...message, usage };
}

const agent = await createHarnessAgent({
  name: "freight",
  model: scriptedModel(reply, { contextWindow: 32_000, price: { input: 1, cachedInput: 0.1, output: 4 } }),
  tools: await createJiti(import.meta.url).import(inRepo("examples/freight/tools.ts"), { default: true }),
  workspace: scratch,
  store: "memory",
});
const quiet = { debug() {}, info() {}, warn() {}, error: console.error };
const server = await createServer({
  agents: [agent],
  auth: { apiKeys: [{ key: "screenshot", user: "ana" }] },
  logger: quiet,
});
const { url } = await server.listen({ port: 0 });
const browser = await launchChromium();

async function open(options) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, reducedMotion: "reduce", ...options });
  await page.goto(`${url}/#session=booking`);
  await page.locator("[name=key]").fill("screenshot");
  return page;
}

async function signIn(page) {
  await page.keyboard.press("Enter");
  await page.locator(".request").waitFor();
  if (page.viewportSize().width >= 1200) await page.locator(".sources").waitFor();
}

async function tour(name, options) {
  const page = await open(options);
  const save = async (what, selector) => {
    await page.locator(selector).first().waitFor();
    await sleep(400);
    await page.screenshot({ path: join(all, `${name}-${what}.png`) });
  };
  await save("sign-in", ".sign-in");
  await signIn(page);
  await page.locator(".child > button").click();
  await save("chat", ".task");
  if (!(await page.locator(".bill").count())) await page.locator(".bill-toggle").click();
  await save("bill", ".sources");
  await page.locator(".step").last().click();
  await save("request", ".past-request h3");
  for (const [what, fragment, selector] of [
    ["edit", "session=notes", ".hljs-keyword"],
    ["chinese", "session=cut-off", ".prose li"],
    ["new", "", ".empty"],
    ["inbox", "page=inbox", ".origin"],
    ["memory", "page=workspace", ".editor"],
    ["file", "page=workspace&path=knowledge/rates.md", ".table"],
  ]) {
    await page.goto(`${url}/#${fragment}`);
    await save(what, selector);
  }
  await page.close();
}

try {
  const sessions = { lotus: "Where is EVER LOTUS going?", notes: NOTES, "cut-off": CHINESE, booking: QUESTION };
  for (const [sessionId, input] of Object.entries(sessions)) {
    const session = agent.session({ userId: "ana", sessionId });
    await session.wait((await session.submit(input)).turnId);
  }
  const page = await open({ deviceScaleFactor: 2 });
  await signIn(page);
  await page.evaluate(() => document.fonts.ready.then(() => document.activeElement.blur()));
  await page.screenshot({ path: inRepo("docs/images/console.png") });
  if (all) {
    await tour("light", {});
    await tour("dark", { colorScheme: "dark", locale: "zh-CN" });
    await tour("phone", { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true });
  }
} finally {
  await browser.close();
  await server.close({ drainMs: 0 });
  await agent.close({ drainMs: 0 });
  rmSync(scratch, { recursive: true, force: true });
}
