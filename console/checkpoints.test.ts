import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chromiumPath } from "../scripts/chromium.mjs";
import { folder } from "../test/folder.ts";
import { ANSWERS, calls, press, say, sharedBrowser, textsOf, violationsOn } from "./browser.fixture.ts";

describe.skipIf(!chromiumPath && !process.env.CI)("checkpoints in the console", () => {
  const open = sharedBrowser();

  test("regenerating restores the turn's files unless that is unticked, and names those that it leaves", async () => {
    const project = folder();
    const write = (path) => calls(["write_file", { path, content: "new" }]);
    const script = [write("a.txt"), write("b.txt"), "One.", write("c.txt"), "Two.", "Three."];
    const { page } = await open(script, { project, checkpoints: true, permissions: { mode: "acceptEdits" } });
    const confirm = () => page.getByRole("dialog").getByRole("button", { name: "Regenerate" }).click();
    await say(page, "Write");
    await textsOf(page, ANSWERS).toEqual(["One."]);
    writeFileSync(join(project, "b.txt"), "mine");
    await press(page, "Regenerate");
    await textsOf(page, "dialog .writes").toEqual(["a.txt", "b.txt"]);
    expect(await violationsOn(page)).toEqual([]);
    await confirm();
    await textsOf(page, ANSWERS).toEqual(["Two."]);
    expect(readdirSync(project)).toEqual(["b.txt", "c.txt"]);

    await press(page, "Regenerate");
    await page.getByLabel("Also restore the files that changed").uncheck();
    await confirm();
    await textsOf(page, ANSWERS).toEqual(["Three."]);
    expect(readdirSync(project)).toEqual(["b.txt", "c.txt"]);
  });
});
