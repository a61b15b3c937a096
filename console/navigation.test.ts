import { describe, expect, test } from "vitest";
import { chromiumPath } from "../scripts/chromium.mjs";
import { scriptedModel } from "../src/testing/index.ts";
import { press, say, sees, sharedBrowser, textsOf } from "./browser.fixture.ts";

describe.skipIf(!chromiumPath && !process.env.CI)("moving around the console", () => {
  const open = sharedBrowser();

  test("the keyboard opens a search's hit, and the list of sessions is one stop for Tab", async () => {
    const { page, world } = await open(scriptedModel(() => "Yes."));
    for (const name of ["Tea", "Silk", "Rice"]) await world.agent.call(name, { sessionId: name });
    await page.reload();
    await page.locator(".session").nth(2).waitFor();
    await page.locator("#search").press("ArrowDown");
    await page.locator(".session:focus").press("Tab");
    expect(await page.locator(".session:focus").count()).toBe(0);
    await page.locator("#search").fill("Silk");
    await textsOf(page, ".session mark").toEqual(["Silk"]);
    await textsOf(page, ".sessions .caption").toEqual([]);
    await page.keyboard.press("Enter");
    await textsOf(page, ".bubble").toEqual(["Silk"]);
  });

  test("a switch of session while earlier messages load throws nothing", async () => {
    const { page, world } = await open(scriptedModel(() => "Yes."));
    for (let n = 0; n < 45; n++) await world.agent.call(`Question ${n}`, { sessionId: "long" });
    await page.goto(`${world.url}/#session=long`);
    await sees(page, "Question 44");
    await page.route(
      /follow=false/,
      async (route) => {
        await page.evaluate("location.hash = 'session=other'");
        await route.continue();
      },
      { times: 1 },
    );
    await page.locator(".earlier").dispatchEvent("click");
    await sees(page, "What should support do?");
    await say(page, "Hello");
    await sees(page, "Yes.");
  });

  test("a wide table in a list scrolls by itself on a phone", async () => {
    const table = ["unbreakable", "-", "1"].map((cell) => `  ${`| ${cell} `.repeat(12)}|`).join("\n");
    const { page } = await open([`- Rates\n\n${table}`], {}, {}, { viewport: { width: 360, height: 740 } });
    await say(page, "Rates?");
    await page.locator(".prose table").waitFor();
    const spills = (all) => all.map((each) => each.scrollWidth > each.clientWidth);
    expect(await page.locator("html, .scroller, .table").evaluateAll(spills)).toEqual([false, false, true]);
  });

  test("the editor takes the focus, opens memory.md in any case, and warns when it is over its budget", async () => {
    const { page, world } = await open([]);
    const room = world.agent.workspace();
    await room.write("memory.md", "- Ships tea\n");
    await page.getByRole("link", { name: "Workspace" }).click();
    expect(await page.locator(".editor:focus").inputValue()).toBe("- Ships tea\n");
    const long = `- ${"Ships silk from Ningbo. ".repeat(1500)}`;
    await page.locator(".editor").fill(long);
    await press(page, "Save");
    await page.getByText("Saved", { exact: true }).waitFor();
    await sees(page, "leaves out the oldest facts");
    expect(await room.read("memory.md")).toBe(long);
  });

  test("with a room for each session, the room is named and a draft stays in its own", async () => {
    const { page, world } = await open([], { isolation: "session" });
    await page.getByRole("link", { name: "Workspace" }).click();
    await sees(page, "Files of the session “s1”");
    await page.locator(".editor").fill("- Only for s1");
    await page.goto(`${world.url}/#session=s2&page=workspace`);
    await sees(page, "Files of the session “s2”");
    expect(await page.locator(".editor").inputValue()).toBe("");
  });
});
