// Follows the tutorial and the README as a reader does: saves each file, types each command, and compares the output.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cleanEnv, root } from "../src/cli/belay.fixture.ts";
import { folder } from "./folder.ts";
import { codeBlocksIn } from "./markdown.ts";
import { mockProvider, wireText } from "./mock-provider.ts";

const DEFAULT_URL = "http://127.0.0.1:4100";
const blocksOf = (page) => codeBlocksIn(readFileSync(join(root, page), "utf8"));

function folderWithBelayInstalled(files = {}) {
  const cwd = folder({ "package.json": "{}", ...files });
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(root, join(cwd, "node_modules/belay-harness"));
  symlinkSync(join(root, "node_modules/zod"), join(cwd, "node_modules/zod"));
  symlinkSync(join(root, "dist/bin.js"), join(cwd, "node_modules/.bin/belay"));
  return cwd;
}

/** Runs a command in a process group of its own, as a terminal does, so that Ctrl-C reaches past npx. */
function startCommand(command, cwd, env = {}) {
  const offline = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const child = spawn("bash", ["-c", `exec 2>&1\n${command}`], {
    cwd,
    env: cleanEnv({ ...offline, ...env }),
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  let output = "";
  let running = true;
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  const done = once(child, "close").then(() => {
    running = false;
    return output;
  });
  const signal = (name) => {
    if (running) process.kill(-child.pid, name);
    return done;
  };
  onTestFinished(() => void signal("SIGKILL"));
  return { done, signal, output: () => output };
}

/** Matches the whole lines that a page shows. `…` is any text within a line. */
function patternOf(shown) {
  const escaped = shown.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("…", ".*").replace(":4100", ":\\d+")}$`, "m");
}

/** A model that calls a tool when asked, and takes its answer from the tool's real result. */
const freightModel = (words) => (request) => {
  const last = request.messages.at(-1);
  const text = wireText(last.content);
  if (last.role === "tool") {
    const { booked, voyage } = JSON.parse(text);
    return booked ? words.booked(booked) : words.next(voyage);
  }
  if (!request.tools) return words.hello;
  const voyage = /V-\d+[A-Z]/.exec(text)?.[0];
  if (voyage) return { toolCalls: [{ name: "book_container", args: { voyage } }] };
  if (text.includes("MSC AURORA")) return { toolCalls: [{ name: "next_voyage", args: { vessel: "MSC AURORA" } }] };
  return words.hello;
};

const TUTORIALS = {
  "docs/tutorial.md": {
    hello: "Hello! How can I help with your freight?",
    next: (voyage) => `The next voyage is ${voyage}.`,
    booked: (voyage) => `Booked a container on ${voyage}.`,
  },
  "docs/tutorial.zh.md": {
    hello: "你好！有什么货运问题可以帮你？",
    next: (voyage) => `下一个航次是 ${voyage}。`,
    booked: (voyage) => `已在 ${voyage} 上订好一个集装箱。`,
  },
};

test.each(Object.entries(TUTORIALS))(
  "every step of %s does what the page says",
  { timeout: 300_000 },
  async (page, words) => {
    const mock = await mockProvider(freightModel(words));
    const cwd = folderWithBelayInstalled();
    const env = { BELAY_MODEL_BASE_URL: mock.baseURL, BELAY_SERVER_PORT: "0", BELAY_LEASE_MS: "3000" };
    const waitFor = (probe) => vi.waitFor(probe, { timeout: 60_000, interval: 200 });
    const blocks = blocksOf(page);
    let service: ReturnType<typeof startCommand> | undefined;

    for (const [index, { language, code, file }] of blocks.entries()) {
      if (file) writeFileSync(join(cwd, file), code);
      if (file || language === "text") continue;
      expect(language, `This block is not a file, a command or output:\n${code}`).toBe("sh");
      const shown = patternOf(blocks[index + 1]?.language === "text" ? blocks[index + 1].code : "…");
      const url = /^http:\S+$/m.exec(service?.output() ?? "")?.[0];
      const command = code.replace(DEFAULT_URL, () => url);
      const runAndCompare = async () => expect(await startCommand(command, cwd, env).done, command).toMatch(shown);

      if (/^npx belay (worker|serve)$/m.test(command)) {
        await service?.signal("SIGINT");
        service = startCommand(command, cwd, env);
        await waitFor(() => expect(service.output(), command).toMatch(shown));
      } else if (service && command.includes("sessions show")) await waitFor(runAndCompare);
      else await runAndCompare();
    }

    expect(readFileSync(join(cwd, "bookings.txt"), "utf8")).toMatch(/^V-2609A \S+\nV-2610B \S+\n$/);
    expect(mock.heads[0].headers.authorization).toBe("Bearer sk-your-key");
  },
);

test.each(["README.md", "README.zh-CN.md"])("the program in %s runs with the command below it", async (page) => {
  const mock = await mockProvider([
    { toolCalls: [{ name: "query_vessel_schedule", args: { vessel: "MSC AURORA" } }] },
    (request) => wireText(request.messages.at(-1).content),
  ]);
  const blocks = blocksOf(page);
  const index = blocks.findIndex(({ file }) => file);
  const [program, command] = blocks.slice(index);
  const model = JSON.stringify({ provider: "deepseek", ...mock.model });
  const code = program.code.replace(/(?<=model: )"[^"]+"/, model);
  expect(code).toContain(mock.baseURL);
  const cwd = folderWithBelayInstalled({ [program.file]: code, ".env": "DEEPSEEK_API_KEY=sk-1\n" });

  expect(await startCommand(command.code, cwd).done).toContain("上海→鹿特丹");
  expect(mock.heads[0].headers.authorization).toBe("Bearer sk-1");
});
