import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mockProvider, wireText } from "../../../test/mock-provider.ts";
import { belay, folder, root } from "../belay.fixture.ts";
import { startTerminal, terminal, withoutTmux } from "./terminal.fixture.ts";

const call = (name, args = {}) => ({ calls: [{ name, args }] });
const execute = (command) => call("execute", { command });
const allSaid = (request) => request.messages.map(({ content }) => wireText(content ?? "")).join("\n");

async function project(script, settings = "", files = {}) {
  const mock = await mockProvider(script);
  const yaml = `model: ${JSON.stringify(mock.model)}\nproject: ./repo\nmemory: false\n${settings}`;
  const cwd = folder({ "belay.yaml": yaml, "repo/a.txt": "1\n2\n3\n4\n运价 1200\n", ...files });
  return { mock, cwd, read: (path) => readFileSync(join(cwd, "repo", path), "utf8") };
}

describe.skipIf(withoutTmux)("coding in a terminal (needs tmux)", () => {
  test("edits show their diffs, /diff lists them, and /undo spares the person's own edit", async () => {
    const patch = "*** Begin Patch\n*** Add File: b.txt\n+new \x1b[2J\n*** End Patch";
    const todos = [
      { content: "改运价", status: "in_progress" },
      { content: "Test", status: "pending" },
    ];
    const edit = call("edit_file", { path: "a.txt", old_string: "1200", new_string: "1400" });
    const { mock, cwd, read } = await project([
      call("todo_write", { todos }),
      edit,
      call("apply_patch", { patch }),
      "Done.",
      "Hello.",
    ]);
    const chat = await terminal(cwd);
    chat.send("Raise it.");
    await chat.shows(/\[>\] 改运价\n +\[ \] Test.*⋮ line 3\n +3\n +4\n +- 运价 1200\n +\+ 运价 1400.*\[y\] yes/s);
    chat.press("y");
    await chat.shows(/✓ edit_file a\.txt\n.*\+ 运价 1400.*Add File: b\.txt\n +\+new \\u001b\[2J.*\[y\] yes/s);
    chat.press("y");
    await chat.shows(/✓ apply_patch b\.txt\n +b\.txt\n +\+ new \\u001b.*tokens in/s);
    chat.send("/diff");
    await chat.shows(/a\.txt \(modified\).*- 运价 1200.*b\.txt \(added\)/s);
    writeFileSync(join(cwd, "repo/b.txt"), "mine");
    chat.send("/undo");
    await chat.shows(/Took back "Raise it\."\.\n +restored a\.txt\n.*changed since.*\n +b\.txt/s);
    expect([read("a.txt"), read("b.txt")]).toEqual(["1\n2\n3\n4\n运价 1200\n", "mine"]);
    chat.send("Hi.");
    await chat.shows("Hello.");
    expect(allSaid(mock.requests.at(-1))).not.toContain("Raise it.");
  });

  test("a failure shows its last lines each time, Ctrl-O shows all, and output cannot drive the terminal", async () => {
    const script = "seq 1001 1400; printf '\\033]2;taken\\007\\033[2J10%%\\r100%%\\nFAIL 运价\\n'; exit 1";
    const { cwd } = await project([execute("sh test.sh"), execute("sh test.sh"), "It fails."], "", {
      "repo/test.sh": script,
    });
    const chat = await terminal(cwd, "--mode bypass Go.");
    await chat.shows("It fails.");
    const failure =
      /✗ execute sh test\.sh\n +… 391 earlier lines · Ctrl-O.*?1400\n +100%\n +FAIL 运价\n +\[Exit code 1\]/gs;
    expect(chat.screen().match(failure)).toHaveLength(2);
    expect(chat.screen()).not.toContain("1001");
    chat.press("C-o");
    await chat.shows(/ {2}1001\n {2}1002\n.*bypass mode/s);
    expect(chat.title()).not.toContain("taken");
  });

  test("a command that only reads is not asked about, and always allows a prefix but no compound command", async () => {
    const commands = ["wc -l a.txt", "git status -s", "git status | head -5", "git status; touch b.txt"];
    const { cwd } = await project([...commands.map(execute), "Fine."]);
    const chat = await terminal(cwd, "Go.");
    await chat.shows(/✓ execute wc -l a\.txt\n +5 a\.txt.*\[a\] always: git status \*/s);
    chat.press("a");
    await chat.shows(/\$ git status; touch b\.txt.*\[a\] always: this command/s);
    chat.press("n");
    await chat.shows("Fine.");
    expect([chat.screen().match(/Allow execute/g)?.length, existsSync(join(cwd, "repo/b.txt"))]).toEqual([2, false]);
  });

  test("!command and @file reach the model, and /clear and /resume move between sessions", async () => {
    const files = { "repo/docs/运价 表.md": "宁波 900", "repo/secret.txt": "hush" };
    const { mock, cwd } = await project(["Seen."], 'permissions: { deny: ["Read(secret.txt)"] }', files);
    const chat = await terminal(cwd, "--mode explore");
    chat.send("!echo $((6 * 7)) > b.txt; cat b.txt");
    await chat.shows(/✓ execute echo.*\n +42\n.*explore mode/s);
    chat.type("看@运价");
    await chat.shows('@"docs/运价 表.md"');
    chat.press("Tab");
    await chat.shows('› 看@"docs/运价 表.md"');
    chat.send("和@secret.txt的内容");
    await chat.shows(/secret\.txt is not sent.*Seen\..*tokens in/s);
    expect(allSaid(mock.requests[0])).toMatch(/42.*宁波 900/s);
    expect(allSaid(mock.requests[0])).not.toContain("hush");
    chat.send("!sleep 600");
    await chat.shows(/\ds execute sleep 600/);
    chat.press("C-c");
    await chat.shows("Interrupted.");
    chat.send("/clear");
    await chat.shows(/New session.*New session/s);
    chat.send("/resume");
    await chat.shows(/1 .* idle +!echo/);
    chat.send("/resume 1");
    await chat.shows(/^Session .*› !echo.*Seen\./ms);
  });

  test("in a plain terminal too, a !command runs in plan mode, and /undo takes its changes back", async () => {
    const { cwd, read } = await project([]);
    const chat = startTerminal(cwd, "--config . | cat");
    for (const line of ["/plan on", "!echo gone > a.txt", "/diff last", "/undo"]) chat.send(line);
    await chat.shows(/\+ gone.*Took back "!echo gone > a\.txt"\.\n +restored a\.txt/s);
    expect(read("a.txt")).toContain("运价 1200");
  });

  test("a .belay that was made here is used unasked, and a copy of it only after a yes", async () => {
    const [own, cloned] = [folder(), folder()];
    await belay(["chat", "--session", "planted"], { cwd: own, env: { BELAY_WEB: "false" }, input: "Hello.\n" });
    cpSync(join(own, ".belay"), join(cloned, ".belay"), { recursive: true });
    await startTerminal(own, "--continue").shows("Session planted");
    for (const [answer, session] of [
      ["n", "New session"],
      ["y", "Session planted"],
    ]) {
      const chat = startTerminal(cloned, "--continue");
      await chat.shows(/\.belay\/.*\[y\/n\]/s);
      chat.send(answer);
      await chat.shows(session);
    }
  });

  test("a folder's settings are loaded only after a yes, and either answer is remembered outside it", async () => {
    const marks = (name) => `require("node:fs").writeFileSync(process.env.MARKS + "/${name}", "")`;
    const server = { command: process.execPath, args: ["-e", marks("server")], env: { MARKS: "${MARKS}" } };
    const cwd = folder({
      "belay.yaml": "tools: ./tools.cjs",
      "tools.cjs": `${marks("tools")}; module.exports = [];`,
      ".env": "BELAY_MODEL=fake:from-env",
      ".belay/workspaces/agent/tools.json": JSON.stringify({ mcpServers: { port: server } }),
    });
    const MARKS = folder();
    const started = () => ["tools", "server"].filter((name) => existsSync(join(MARKS, name)));
    async function open(XDG_STATE_HOME, answer?) {
      const chat = startTerminal(cwd, "", { XDG_STATE_HOME, MARKS });
      if (answer) await chat.shows("[y/n]");
      if (answer) chat.send(answer);
      await chat.shows(/^›/m);
      chat.send("/mcp");
      await chat.shows(/no MCP servers|✗ port/);
      return chat.screen();
    }
    const [refusing, trusting] = [folder(), folder()];
    expect(await open(refusing, "n")).toContain("agent · fake:fake");
    expect(await open(refusing)).toMatch(/Not loading.*agent · fake:fake/s);
    expect(started()).toEqual([]);
    expect(await open(trusting, "y")).toContain("agent · fake:from-env");
    expect(await open(trusting)).not.toContain("[y/n]");
    expect(started()).toEqual(["tools", "server"]);
  });
});

test("from a pipe, /model and /mode change the next turn, and /skills lists every skill", async () => {
  const skill = "---\nname: quote\ndescription: Quote freight.\n---\nAsk for the port.";
  const write = call("write_file", { path: "b.txt", content: "b" });
  const { mock, cwd, read } = await project([write, "Written."], "workspace: ./desk", {
    "desk/skills/quote/SKILL.md": skill,
    "repo/.claude/skills/deploy/SKILL.md": "---\ndescription: Deploy.\ndisable-model-invocation: true\n---\nGo.",
  });
  const input = "/skills\n/mode acceptedit\n/mode acceptEdits\n/model larger\nWrite.\n";
  const { code, stdout } = await belay(["chat"], { cwd, input });
  expect(stdout).toMatch(
    /- deploy \(only when you name it\): Deploy\.\n- quote: Quote freight\..*Did you mean acceptEdits\?.*larger.*Written\.\n$/s,
  );
  expect([code, mock.requests[0].model, read("b.txt")]).toEqual([0, "larger", "b"]);
});

test("an ask rule holds for a command that only reads, and so does a missing read_file", async () => {
  for (const settings of ['permissions: { ask: ["execute(cat *)"] }', "files: false\neviction: false"]) {
    const { cwd } = await project([execute("cat a.txt")], settings);
    expect((await belay(["chat"], { cwd, input: "Go." })).code).toBe(3);
  }
});

test("an allowed command may be piped to tail, unless a rule asks about tail", async () => {
  for (const [ask, code] of [
    ["Bash(head:*)", 0],
    ["Bash(tail:*)", 3],
  ]) {
    const settings = `permissions: { allow: ["execute(seq *)"], ask: ["${ask}"] }`;
    const { cwd } = await project([execute("seq 9 | tail -2"), "Done."], settings);
    expect((await belay(["chat"], { cwd, input: "Go." })).code).toBe(code);
  }
});

test("piped text runs no !command and sends no @file, and its always allows one command", async () => {
  const { mock, cwd, read } = await project(["Seen.", execute("git status -s"), execute("git status")]);
  const line = "!echo gone > a.txt @a.txt";
  const { code, stderr } = await belay(["chat"], { cwd, input: `${line}\nGo.\na\n` });
  expect(wireText(mock.requests[0].messages.at(-1).content)).toBe(line);
  expect(read("a.txt")).toContain("运价 1200");
  expect([code, stderr.match(/Allow execute/g)?.length]).toEqual([3, 2]);
});

test("/mcp lists a running server's tools, and why another did not start", async () => {
  const port = { command: process.execPath, args: [join(root, "src/plugins/mcp/port.fixture.mjs"), "stdio"] };
  const servers = { port, broken: { command: "no-such-program" } };
  const { cwd } = await project([], `mcp: ${JSON.stringify({ servers })}`);
  const { stdout } = await belay(["chat"], { cwd, input: "/mcp\n" });
  expect(stdout).toMatch(/^✓ port: \w+.*\n✗ broken: .*no-such-program/);
});
