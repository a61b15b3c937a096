import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mockProvider, wireText } from "../../../test/mock-provider.ts";
import { belay, folder, PAY_TOOL } from "../belay.fixture.ts";
import { terminal, withoutTmux } from "./terminal.fixture.ts";

const lastSaid = (request) => wireText(request.messages.at(-1).content);
const call = (name, args = {}) => ({ calls: [{ name, args }] });

async function project(script, files = {}) {
  const mock = await mockProvider(script);
  const yaml = `model: ${JSON.stringify(mock.model)}\ntools: ./tools.mjs\nproject: ./repo`;
  return { mock, cwd: folder({ "belay.yaml": yaml, "tools.mjs": PAY_TOOL, "repo/a.txt": "one\ntwo\n", ...files }) };
}

describe.skipIf(withoutTmux)("in a terminal (needs tmux)", () => {
  test("the chat goes on once an approver has answered from the command line", async () => {
    const tools = PAY_TOOL.replace("approval: true", 'approval: { by: ["manager"] }');
    const { cwd } = await project([call("pay"), "It is paid."], { "tools.mjs": tools });
    const chat = await terminal(cwd, "--session s1");
    chat.send("Pay.");
    await chat.shows("role manager");
    await belay(["sessions", "respond", "s1", "--approve", "--by", "li", "--role", "manager"], { cwd });
    await chat.shows("It is paid.");
    expect(readFileSync(join(cwd, "paid.txt"), "utf8")).toBe("{}");
  });

  test("an answer longer than the screen is shown once, and --continue brings it back with the history", async () => {
    const items = Array.from({ length: 30 }, (_, index) => `第${index}站`);
    const { mock, cwd } = await project([`**Ports**\x1b[2J\n\n- ${items.join("\n- ")}`, "Again."]);
    const first = await terminal(cwd);
    first.type("line one");
    first.press("M-Enter");
    first.paste("第二行\nthree");
    first.press("Enter");
    await first.shows("tokens in");
    expect(lastSaid(mock.requests[0])).toBe("line one\n第二行\nthree");
    expect(first.screen().match(/第\d+站|line one/g)).toEqual(["line one", ...items]);
    expect([first.screen(), first.screen("-e")]).toEqual([
      expect.stringMatching(/^Ports$/m),
      expect.stringContaining("\x1b[1m"),
    ]);
    first.send("/cost");
    await first.shows("This session: 100 tokens in (40% cached)");
    first.send("/context");
    await first.shows(/total +[\d,]+ .* of 128,000/);
    first.send("/plan");
    await first.shows("Plan mode is on");
    first.send("/plan");
    await first.shows("Plan mode is off");
    first.send("/sessions");
    await first.shows(/\* 1 .* idle +line one/);
    first.press("C-d");
    await first.shows(/To go on: belay chat.*exit 0/s);

    const second = await terminal(cwd, "--continue", { NO_COLOR: "1" });
    await second.shows("第29站");
    second.press("Up", "Enter");
    await second.shows("Again.");
    expect(lastSaid(mock.requests[1])).toBe("line one\n第二行\nthree");
    expect(second.screen("-e")).not.toContain("\x1b");
  });

  test("one key answers an approval, which shows the diff or the command; a paste answers none", async () => {
    const write = call("write_file", { path: "a.txt", content: "one\n二\n" });
    const { mock, cwd } = await project([
      { calls: [write, call("execute", { command: "touch b.txt" })].flatMap(({ calls }) => calls) },
      "Fine.",
    ]);
    const chat = await terminal(cwd);
    chat.send("Go.");
    await chat.shows(/path: a\.txt\n +one\n +- two\n +\+ 二.*\[y\] yes/s);
    chat.press("y");
    await chat.shows(/✓ write_file a\.txt.*\$ touch b\.txt.*\[y\] yes/s);
    chat.paste("y not now");
    chat.press("Enter");
    await chat.shows("Fine.");
    expect([readFileSync(join(cwd, "repo/a.txt"), "utf8"), existsSync(join(cwd, "repo/b.txt"))]).toEqual([
      "one\n二\n",
      false,
    ]);
    expect(lastSaid(mock.requests[1])).toContain("y not now");
  });

  test("a running tool has a live line, typing steers, and Ctrl-C interrupts", async () => {
    const slow = `import { existsSync } from "node:fs";
      export default [{ name: "sail", description: "Sail.", input: { type: "object" }, async run(_, ctx) {
        ctx.progress("past Suez");
        while (!existsSync("arrived")) await new Promise((done) => setTimeout(done, 20));
        return "docked";
      } }];`;
    const { mock, cwd } = await project([call("sail"), { text: "Heading for", end: "stall" }, "Here."], {
      "tools.mjs": slow,
    });
    const chat = await terminal(cwd);
    chat.send("Go.");
    await chat.shows(/\ds sail · past Suez/);
    chat.send("To Hamburg.");
    await chat.shows("↳ To Hamburg.");
    execFileSync("touch", ["arrived"], { cwd });
    await chat.shows(/✓ sail\n {2}docked.*Heading for/s);
    expect(lastSaid(mock.requests[1])).toContain("To Hamburg.");
    chat.press("C-c");
    await chat.shows("Interrupted.");
    chat.send("Still there?");
    await chat.shows("Here.");
    expect(chat.screen()).not.toMatch(/past Suez|↳/);
  });

  test("a question takes typed text, and an uncertain write takes a key", async () => {
    const tools = `export default [
      { name: "ask", description: "Ask.", input: { type: "object" }, question: true },
      { name: "wire", description: "Wire.", input: { type: "object" }, timeoutMs: 1, run: () => new Promise(() => {}) },
    ];`;
    const asks = { calls: ["Which port?", "Which day?"].map((question) => ({ name: "ask", args: { question } })) };
    const script = [asks, call("wire"), call("wire"), "Settled."];
    const { mock, cwd } = await project(script, { "tools.mjs": tools });
    const chat = await terminal(cwd, "Go.");
    await chat.shows(/Which port\?.*Your answer/s);
    chat.send("Ningbo");
    await chat.shows(/Which day\?.*Your answer/s);
    chat.send("next week");
    await chat.shows("[d] it did happen");
    chat.press("d");
    chat.send("ref 9");
    await chat.shows("Settled.");
    expect([lastSaid(mock.requests[1]), lastSaid(mock.requests[3])]).toEqual([
      "next week",
      expect.stringContaining("ref 9"),
    ]);
  });
});

test("from a pipe, each line is a message or an answer, and what is left waiting exits 3", async () => {
  const { cwd } = await project(["**One.**", call("pay", { n: 1 }), "Paid.", call("pay", { n: 2 })]);
  const { code, stdout, stderr } = await belay(["chat"], { cwd, input: "Hi.\r\n\r\nPay.\r\ny\r\nAgain." });
  expect([code, stdout, readFileSync(join(cwd, "paid.txt"), "utf8")]).toEqual([3, "**One.**\nPaid.\n", '{"n":1}']);
  expect(stderr).toContain("belay sessions respond");
});
