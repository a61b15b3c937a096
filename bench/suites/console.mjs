// The console's size, and the time that it takes to open a long session against a short one, in a real browser.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { createHarnessAgent } from "belay-harness";
import { createServer } from "belay-harness/server";
import { launchChromium } from "../../scripts/chromium.mjs";
import { medians, scratchFolder } from "../kit/index.mjs";

const BUILT = fileURLToPath(new URL("../../dist/console", import.meta.url));
const ANSWER = `The vessel **sails on Friday**, and cargo must be at the terminal two days before.

- Cut-off: \`09-12\`
- 预计 10 月 17 日抵达鹿特丹

| Type | USD |
| --- | --: |
| 40HQ | 2,500 |`;

/** Every file that a browser can be sent, whether or not the first page needs it. */
function gzippedKb() {
  const served = readdirSync(BUILT, { recursive: true }).filter((name) => /\.(html|js|css|svg|woff2)$/.test(name));
  return served.reduce((sum, name) => sum + gzipSync(readFileSync(join(BUILT, name)), { level: 9 }).length, 0) / 1000;
}

/** Runs in the page, and gives the time from navigation until the last message and the bill are painted. */
function whenShown(last) {
  window.shown = new Promise((resolve) => {
    const look = () => {
      const there = [...document.querySelectorAll(".bubble")].at(-1)?.textContent === last;
      if (there && document.querySelector(".sources")) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    };
    look();
  });
}

export default async function () {
  const folder = scratchFolder();
  const agent = await createHarnessAgent({
    // A window so wide that nothing is compacted, which is the most work for the bill.
    model: { id: "instant", contextWindow: 1_000_000, generate: async () => ({ text: ANSWER }) },
    store: join(folder, "belay.db"),
    workspace: join(folder, "workspace"),
    memory: false,
  });
  for (const messages of [50, 2000]) {
    for (let n = 2; n <= messages; n += 2) await agent.call(`Message ${n}`, { sessionId: `of-${messages}` });
  }
  const server = await createServer({ agents: [agent], logger: { debug() {}, info() {}, warn() {}, error() {} } });
  const { url } = await server.listen({ port: 0 });
  const browser = await launchChromium();
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });

  const open = (messages) => async () => {
    const page = await context.newPage();
    await page.addInitScript(whenShown, `Message ${messages}`);
    await page.goto(`${url}/#session=of-${messages}`);
    await page.locator(".sources").waitFor();
    return page.evaluate("window.shown").finally(() => page.close());
  };
  try {
    const ms = await medians({ short: open(50), long: open(2000) });
    return [
      { name: "Console, gzipped, with its font", value: gzippedKb(), unit: "KB", atMost: 170 },
      {
        name: "Console opens 2,000 messages",
        value: ms.long / ms.short,
        unit: "× 50 messages",
        atMost: 2,
        detail: `${Math.round(ms.long)} ms against ${Math.round(ms.short)} ms`,
      },
    ];
  } finally {
    await browser.close();
    await server.close({ drainMs: 0 });
    await agent.close({ drainMs: 0 });
  }
}
