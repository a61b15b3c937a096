// Drives the built console (`npm run build`) in a real browser, against a real server.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chromiumPath, launchChromium } from "../scripts/chromium.mjs";
import { BelayError } from "../src/index.ts";
import { auth, gate, tool } from "../src/server/serve.fixture.ts";
import { scriptedModel } from "../src/testing/index.ts";
import {
  ANSWERS,
  calls,
  haltingModel,
  openPage,
  PATIENCE,
  PNG,
  press,
  say,
  sees,
  serveConsole,
  textsOf,
  violationsOn,
} from "./browser.fixture.ts";

describe.skipIf(!chromiumPath && !process.env.CI)("the console, where Chromium is installed", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  async function open(script, options?, settings?) {
    const model = Array.isArray(script) ? scriptedModel(script) : script;
    const world = await serveConsole(model, options, settings);
    return { model, world, page: await openPage(browser, `${world.url}/#session=s1`) };
  }

  test("an answer names its sources", async () => {
    const lookUp = tool("look_up", (_, ctx) => ctx.cite([{ path: "a.md" }, { path: "b.pdf", page: 2 }]) ?? "85");
    const { page } = await open([calls(["look_up", {}]), "It is 85."], { tools: [lookUp] });
    await say(page, "How much?");
    await sees(page, "Sources: a.md · b.pdf (page 2)");
  });

  test("a chat shows reasoning, progress, results and Markdown, and each step opens to its request", async () => {
    const { open: finish, opened } = gate();
    const track = tool("track", async (_, ctx) => {
      ctx.progress("Asking the port");
      await opened;
      return { berth: 7 };
    });
    const answer = "**注意：**需要3~5天或7~9天\n\n```ts\nconst berth = 7;\n```";
    const script = [{ thinking: "Let me look.", ...calls(["track", { vessel: "AURORA" }]) }, answer];
    const { page } = await open(script, { tools: [track], instructions: "Be brief." });
    await say(page, "Where is it?");
    await sees(page, "Asking the port");
    finish();
    await textsOf(page, ".prose strong").toEqual(["注意："]);
    await sees(page, "需要3~5天或7~9天");
    await textsOf(page, ".hljs-keyword").toEqual(["const"]);
    await textsOf(page, ".bubble").toEqual(["Where is it?"]);

    expect(await page.getByText("Let me look.").count()).toBe(0);
    await press(page, "Reasoning");
    await sees(page, "Let me look.");
    await page.locator(".tool > button").click();
    await sees(page, '"berth": 7');

    await textsOf(page, ".timeline .gist").toEqual(["Model", "track", "Model"]);
    await textsOf(page, ".sources .gist").toContain("files");
    await page.getByRole("button", { name: /^Step 2/ }).click();
    await page.getByRole("dialog").getByText("Be brief.").waitFor();
    await page.getByRole("dialog").getByText('{"berth":7}').first().waitFor();
  });

  test("a write is shown as a diff and runs once approved, and the inbox can deny the next", async () => {
    const edit = (old_string, new_string) => calls(["edit_file", { path: "a.txt", old_string, new_string }]);
    const script = [edit("one", "two"), edit("two", "three"), "Left at two."];
    const { page, world, model } = await open(script, { permissions: { ask: ["edit_file"] } });
    await world.agent.workspace().write("a.txt", "one");
    await say(page, "Edit it");
    await textsOf(page, ".request :is(del, ins)").toEqual(["one", "two"]);
    expect(await world.agent.workspace().read("a.txt")).toBe("one");
    await press(page, "Approve");
    await textsOf(page, ".request ins").toEqual(["three"]);

    await page.getByRole("link", { name: "Inbox 1" }).click();
    await page.locator(".inbox").getByLabel("Reason").fill("Two is enough");
    await press(page, "Deny");
    await sees(page, "Nothing waits for you");
    await page.goBack();
    await sees(page, "Left at two.");
    expect(model.requests[2].messages.at(-1).content).toContain("Two is enough");
    expect(await world.agent.workspace().read("a.txt")).toBe("two");
  });

  test("a question, an external tool and an uncertain write each take their own kind of answer", async () => {
    const pay = tool("pay", () => Promise.reject(new BelayError("outcome_unknown", "The line dropped.")));
    const question = ["ask_user", { question: "Which port?", options: ["Ningbo", "Shanghai"] }];
    const script = [calls(question), calls(["weigh"]), calls(["pay"]), calls(["pay"]), "All done."];
    const { page, model } = await open(script, { askUser: true, tools: [tool("weigh", undefined), pay] });
    await say(page, "Go");
    await press(page, "Ningbo");
    await page.getByRole("textbox", { name: "Result" }).fill("007");
    await press(page, "Send the result");
    await page.getByLabel("Its result").fill("Receipt 9");
    await press(page, "It happened");
    await sees(page, "All done.");
    const results = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
    expect(results.map(({ content }) => content)).toEqual(["Ningbo", "007", expect.any(String), "Receipt 9"]);
  });

  test("a reload in mid-answer carries on with nothing doubled", async () => {
    const { page, model } = await open(haltingModel());
    await say(page, "Go");
    await textsOf(page, ANSWERS).toEqual(["First half."]);
    await page.reload();
    await textsOf(page, ANSWERS).toEqual(["First half."]);
    model.open();
    await page.locator(".turn-foot").waitFor();
    await textsOf(page, `.bubble, ${ANSWERS}`).toEqual(["Go", "First half. Second half."]);
    expect(model.requests).toHaveLength(1);
  });

  test("so does a restart of the server", async () => {
    const { page, model, world } = await open(haltingModel());
    await say(page, "Go");
    await sees(page, "First half.");
    await world.stop();
    await sees(page, "Reconnecting");
    await world.start();
    await expect.poll(() => model.requests.length, PATIENCE).toBe(2);
    await page.getByText("Reconnecting").waitFor({ state: "detached" });
    model.open();
    await page.locator(".turn-foot").waitFor();
    await textsOf(page, `.bubble, ${ANSWERS}`).toEqual(["Go", "First half. Second half."]);
  });

  test("a turn can be stopped, resumed, steered and forked", async () => {
    const { page, model, world } = await open(haltingModel());
    await say(page, "Go");
    await sees(page, "First half.");
    await press(page, "Stop");
    await press(page, "Resume");
    await page.locator(".pill.running").waitFor();
    await expect.poll(() => model.requests.length, PATIENCE).toBe(2);
    const steered = page.waitForResponse(/steer$/);
    await say(page, "And faster");
    await steered;
    await sees(page, "Not read yet");
    model.open();
    const whole = ["Go", "First half.", "First half. Second half.", "And faster", "First half. Second half."];
    await textsOf(page, `.bubble, ${ANSWERS}`).toEqual(whole);
    await page.locator(".turn-foot").waitFor();

    await say(page, "Another turn");
    await page.locator(".turn-foot").nth(1).waitFor();
    await page.getByRole("button", { name: "Fork from here" }).first().click();
    await textsOf(page, `.bubble, ${ANSWERS}`).toEqual(whole);
    expect(await world.agent.sessions()).toHaveLength(2);
  });

  test("markup from a user, a tool or the model stays text, and no remote image is fetched", async () => {
    const markup = '<img src="x" onerror="document.title=1"><script>document.title=1</script>';
    const answer = `${markup}\n\nA <code> tag, [a link](javascript:alert(1)) ![pixel](https://images.invalid/p.png)\n\n<b>x</b>`;
    const { page } = await open([calls(["page", { markup }]), answer], { tools: [tool("page", () => markup)] });
    await say(page, markup);
    await page.locator(".turn-foot").waitFor();
    await page.locator(".tool > button").click();
    await textsOf(page, ".bubble, .tool dd, .tool pre, .prose > :first-child").toEqual([
      markup,
      markup,
      markup,
      markup,
    ]);
    expect(await page.locator(".turn :is(img, script, b), .prose code").count()).toBe(0);
    await textsOf(page, ".turn a").toEqual(["Open image at images.invalid"]);
    expect(await page.title()).toBe("support · Belay");
  });

  test("a request spells out the characters that would disguise it, and the tool gets them as they were", async () => {
    const sent = [];
    const send = { ...tool("send", (args) => String(sent.push(args))), approval: true };
    const args = { file: "invoice\u202efdp.exe" };
    const { page } = await open([calls(["send", args]), "Sent."], { tools: [send] });
    await say(page, "Send it");
    await textsOf(page, ".request dd").toEqual(["invoice<U+202E>fdp.exe"]);
    await press(page, "Approve");
    await sees(page, "Sent.");
    expect(sent).toEqual([args]);
  });

  test("a turn that waits says so when its request cannot be read", async () => {
    const { page } = await open([calls(["send", {}])], { tools: [{ ...tool("send", () => ""), approval: true }] });
    const error = { code: "invalid_input", message: "The inbox is out of order." };
    await page.route("**/support/pending*", (route) => route.fulfill({ status: 400, json: { error } }));
    await say(page, "Send it");
    await sees(page, error.message);
    await page.unrouteAll();
    await page.locator(".request").waitFor();
  });

  test("a link to a file may be encoded or have a fragment, and in a file it starts from that file's folder", async () => {
    const { page, world } = await open(["See [the quote](./out/%E6%8A%A5%E4%BB%B7%20A.md#total)."]);
    const room = world.agent.workspace();
    await room.write("out/报价 A.md", "By [the rates](rates/100%.md).");
    await room.write("out/rates/100%.md", "Under [the terms](../../terms.md).");
    await room.write("terms.md", "Thirty days net.");
    await say(page, "Quote it");
    for (const name of ["the quote", "the rates", "the terms"]) await page.getByRole("link", { name }).click();
    await sees(page, "Thirty days net.");
  });

  test("plan mode is offered only by an agent that has it", async () => {
    const without = await open([]);
    await textsOf(without.page, ".menu button").toEqual(["Rename", "Compact the context", "Export as JSONL", "Delete"]);
    const { page } = await open([], { planMode: true });
    await page.locator(".bar > [popovertarget]").click();
    await press(page, "Turn plan mode on");
    await textsOf(page, ".composer .pill").toEqual(["Plan mode"]);
  });

  test("a compaction shows while it runs, and a window made narrow shows the chat and not the bill", async () => {
    const { open: finish, opened } = gate();
    const { page } = await open(scriptedModel((_, n) => (n < 2 ? `Answer ${n}.` : opened.then(() => "In short."))));
    for (const n of [0, 1]) {
      await say(page, `Question ${n}`);
      await page.locator(".turn-foot").nth(n).waitFor();
    }
    await page.locator(".bar > [popovertarget]").click();
    await press(page, "Compact the context");
    await sees(page, "Compacting the context");
    finish();
    await sees(page, "Context compacted");
    await page.getByText("Compacting the context").waitFor({ state: "detached" });

    await page.locator(".bill").waitFor();
    await page.setViewportSize({ width: 400, height: 800 });
    await page.locator(".bill").waitFor({ state: "detached" });
  });

  test("images go in and come out, and one that is too large is refused", async () => {
    const url = `data:image/png;base64,${PNG}`;
    const { page, model } = await open([calls(["draw"]), "Drawn."], {
      tools: [tool("draw", () => [{ type: "image", url }])],
    });
    await page.locator("[type=file]").setInputFiles([
      { name: "box.png", mimeType: "image/png", buffer: Buffer.from(PNG, "base64") },
      { name: "huge.png", mimeType: "image/png", buffer: Buffer.alloc(4_000_000) },
    ]);
    await sees(page, "huge.png is larger than 3.75 MB");
    await say(page, "Like this");
    await sees(page, "Drawn.");
    expect(model.requests[0].messages.at(-1).content).toContainEqual({ type: "image", url });
    const widths = () => page.locator(".picture").evaluateAll((all) => all.map((image) => image.naturalWidth));
    await expect.poll(widths, PATIENCE).toEqual([1, 1]);
  });

  test("Enter belongs to the input method while it composes", async () => {
    const { page, model } = await open(["好的"]);
    const field = page.getByRole("textbox", { name: "Message" });
    await field.click();
    const keyboard = await page.context().newCDPSession(page);
    await keyboard.send("Input.imeSetComposition", { text: "nihao", selectionStart: 5, selectionEnd: 5 });
    await keyboard.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
    await keyboard.send("Input.insertText", { text: "你好" });
    // As Safari sends it, after the composition has ended.
    await keyboard.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.insertText("世界");
    await page.keyboard.press("Enter");
    await sees(page, "好的");
    expect(model.requests.map(({ messages }) => messages.at(-1).content)).toEqual(["你好\n世界"]);
  });

  test("a child's work is nested under its call, live and after a reload", async () => {
    const { open: finish, opened } = gate();
    const script = [
      calls(["agent_spawn", { agent_id: "general", task: "Scout ahead" }]),
      calls(["scan"]),
      "Clear.",
      "Onward.",
    ];
    const { page } = await open(script, { tools: [tool("scan", () => opened.then(() => "Nothing"))] });
    await say(page, "Go");
    await textsOf(page, ".child .tool code").toEqual(["scan"]);
    finish();
    await sees(page, "Onward.");
    await page.reload();
    await page.locator(".child > button").click();
    await textsOf(page, ".child :is(.task, code, .prose)").toEqual(["Scout ahead", "scan", "Clear."]);
  });

  test("a long session opens at its end, with its early tasks and plan, and goes back to its start", async () => {
    const todos = [{ content: "Pack the crates", status: "in_progress" }];
    const first = calls(["todo_write", { todos }], ["plan_write", { content: "# Ship by May" }]);
    const world = await serveConsole(
      scriptedModel((_, n) => (n ? "Yes." : first)),
      { planMode: true },
    );
    const questions = Array.from({ length: 60 }, (_, n) => `Question ${n}`);
    for (const question of questions) await world.agent.call(question, { sessionId: "s1" });
    const page = await openPage(browser, `${world.url}/#session=s1`);
    await textsOf(page, ".dock .gist").toEqual(["Ship by May", "Pack the crates"]);
    await textsOf(page, ".bubble").toContain("Question 59");
    await textsOf(page, ".bubble").not.toContain("Question 0");
    await expect
      .poll(async () => {
        await page.locator(".scroller").evaluate((element) => element.scrollTo(0, 0));
        return page.locator(".bubble").allTextContents();
      }, PATIENCE)
      .toEqual(questions);
  });

  test("sessions are searched, exported and deleted", async () => {
    const { page, world } = await open(["It sails for 鹿特丹.", "No."]);
    await world.agent.call("First", { sessionId: "甲/1" });
    await world.agent.call("Second", { sessionId: "b" });
    await page.locator("#search").waitFor();
    await page.keyboard.press("Control+k");
    await page.locator("#search:focus").fill("鹿特丹");
    await textsOf(page, ".session mark").toEqual(["鹿特丹"]);
    await page.locator(".session").click();
    await sees(page, "It sails for");

    const downloaded = page.waitForEvent("download");
    await press(page, "Session actions");
    await press(page, "Export as JSONL");
    const copy = await world.agent.import(readFileSync(await (await downloaded).path(), "utf8"), { sessionId: "copy" });
    expect(await copy.transcript()).toHaveLength(2);

    await press(page, "Session actions");
    await press(page, "Delete");
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await sees(page, "What should support do?");
    expect((await world.agent.sessions()).map(({ sessionId }) => sessionId).sort()).toEqual(["b", "copy"]);
  });

  test("with auth on, a key signs in and out, and a trusted key names its user", async () => {
    const { page } = await open("fake:fake", {}, { auth });
    async function enter(key) {
      await page.getByLabel("API key").fill(key);
      await page.keyboard.press("Enter");
    }
    await enter("wrong");
    await sees(page, "did not accept");
    await enter("ana-key");
    await page.getByRole("note").getByText("DEEPSEEK_API_KEY").waitFor();
    await say(page, "Mine alone");
    await page.locator(".turn-foot").waitFor();
    await page.reload();
    await textsOf(page, ".user, .session").toEqual(["Mine alone", "ana"]);

    await press(page, "Sign out");
    await page.getByLabel("API key").waitFor();
    expect(await page.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain("ana-key");
    await enter("backend-key");
    await page.getByLabel("User id").fill("bo");
    await press(page, "Sign in");
    await textsOf(page, ".user, .sessions").toEqual(["Your sessions will be listed here.", "bo"]);
  });

  test("memory that changed meanwhile is not overwritten unseen, even across a reload", async () => {
    const { page, world } = await open([]);
    const room = world.agent.workspace();
    await room.write("MEMORY.md", "- Ships tea\r\n");
    await page.getByRole("link", { name: "Workspace" }).click();
    await page.getByLabel("MEMORY.md").fill("- Ships tea\n- Mine\n");
    await sees(page, "Unsaved changes");
    await room.write("MEMORY.md", "- Ships tea\r\n- Theirs too\r\n");
    page.once("dialog", (dialog) => dialog.accept());
    await page.reload();
    await press(page, "Save");
    await textsOf(page, ".diff :is(del, ins)").toEqual(["- Theirs too", "- Mine"]);
    expect(await room.read("MEMORY.md")).toContain("Theirs");
    await press(page, "Save mine");
    await page.getByText("Saved", { exact: true }).waitFor();
    expect(await room.read("MEMORY.md")).toBe("- Ships tea\r\n- Mine\r\n");
  });

  test.each([
    ["light and English", {}],
    ["dark and Chinese, on a phone", { colorScheme: "dark", locale: "zh-CN", viewport: { width: 360, height: 740 } }],
  ])("axe finds nothing, and nothing overflows: %s", async (_, options) => {
    const todos = [{ content: "Write", status: "completed" }];
    const text = '## Rates\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\n```json\n{"a": 1}\n```';
    const edit = ["edit_file", { path: "a.md", old_string: "a", new_string: "b".repeat(300) }];
    const model = scriptedModel([{ text, thinking: "Hm.", ...calls(["todo_write", { todos }], edit) }]);
    const world = await serveConsole(model, { permissions: { ask: ["edit_file"] } }, { auth });
    await world.agent.workspace({ userId: "ana" }).write("a.md", "a");
    const session = world.agent.session({ userId: "ana", sessionId: "s1" });
    await session.wait((await session.submit("Go")).turnId);
    const page = await openPage(browser, `${world.url}/#session=s1`, options);
    async function check(selector) {
      await page.locator(selector).first().waitFor();
      expect(await violationsOn(page)).toEqual([]);
      const spills = (all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className);
      expect(await page.locator("html, .scroller, .bar, .bill, .document").evaluateAll(spills)).toEqual([]);
    }

    await check(".sign-in");
    expect(await page.locator("h1").textContent()).toBe(options.locale ? "登录 Belay" : "Sign in to Belay");
    await page.locator("[name=key]").fill("ana-key");
    await page.keyboard.press("Enter");
    await page.locator(".dock button").click();
    await check(".request");
    if (options.viewport) await page.locator(".bill-toggle").click();
    await check(".sources");
    await page.locator(".step").click();
    await check(".past-request h3");
    await page.goto(`${world.url}/#page=inbox`);
    await check(".origin");
    await page.goto(`${world.url}/#page=workspace`);
    await check(".editor");
  });
});
