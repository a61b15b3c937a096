import { existsSync, statSync } from "node:fs";
import { appendFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { refuse } from "../../lib/check.ts";
import { checkModel } from "../../models/resolve.ts";
import type { Invocation } from "../arguments.ts";
import { withoutKeys } from "../config/model.ts";
import { configSchema } from "../config/schema.ts";
import { EXIT, print, UsageError } from "../output.ts";
import { launcher, quote } from "../suggested-commands.ts";

const config = (model: string | undefined) => `# yaml-language-server: $schema=./belay.schema.json
# Paths are relative to this file. BELAY_SERVER_PORT and the like override it.
# Put keys such as DEEPSEEK_API_KEY=... in a file named .env, beside this one.
store: ./.belay/belay.db

server:
  host: 127.0.0.1
  port: 4100

# Needed to listen on any other host. $secret:X is the variable X, or the file that X_FILE names.
# auth:
#   apiKeys:
#     - { key: "$secret:MY_API_KEY", user: me }

agents:
  assistant:
    # With no model, Belay uses the provider whose key is set, or else fake:fake.
    ${model ? `model: ${JSON.stringify(model)}` : "# model: deepseek:deepseek-flash"}
    workspace: ./workspace
    tools: ./tools.ts
    # The agent can order its own later turns, as for "remind me on Thursday".
    followUps: true
`;

const TOOLS = `import { defineTool } from "belay-harness";
import { z } from "zod";

const currentTime = defineTool({
  name: "current_time",
  description: "Tell the date and time.",
  input: z.object({ timeZone: z.string().optional().describe("Such as Asia/Shanghai") }),
  // A read runs in parallel with others, and again after a crash. Leave this out for a tool that changes something.
  effect: "read",
  run: ({ timeZone }) => new Date().toLocaleString("en-GB", { timeZone, dateStyle: "full", timeStyle: "long" }),
});

export default [currentTime];
`;

const AGENTS = "You are a helpful assistant. Answer in the user's language, and say so when you do not know.\n";

const CASES = `# Run these with: belay eval cases.yaml
cases:
  - name: looks at the clock
    input: What time is it in Shanghai?
    expect:
      calls: current_time
`;

const IGNORED = `# Keys
.env

# Sessions, users' files and memory
.belay/
workspace/users/
workspace/memory/
workspace/MEMORY.md
workspace/.results/
`;

/** Appends the patterns that the project's own .gitignore lacks. */
async function extendGitignore(path: string): Promise<void> {
  const present = (await readFile(path, "utf8")).split("\n").map((line) => line.trim());
  const patterns = IGNORED.split("\n").filter((line) => line && !line.startsWith("#"));
  const missing = patterns.filter((pattern) => !present.includes(pattern) && !present.includes(`!${pattern}`));
  if (!missing.length) return print(`kept   ${path}`);
  await appendFile(path, `\n# Belay: keys, sessions, users' files and memory\n${missing.join("\n")}\n`);
  print(`added  ${missing.join(" ")} to ${path}`);
}

export async function init({ words, values: { model } }: Invocation): Promise<number> {
  const [folder = ".", ...more] = words;
  if (more.length) throw new UsageError("belay init takes one folder.");
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(`${folder} is a file. Name the folder that the project should be in.`);
  }
  if (model) {
    const keyless = withoutKeys({ model }) as { model: unknown };
    refuse("invalid_config", "The model cannot be used", checkModel(process.env)(keyless.model, ["--model"]));
  }
  const files = {
    [existsSync(join(folder, "belay.yml")) ? "belay.yml" : "belay.yaml"]: config(model),
    "belay.schema.json": `${JSON.stringify(configSchema)}\n`,
    "tools.ts": TOOLS,
    "workspace/AGENTS.md": AGENTS,
    "cases.yaml": CASES,
    ".gitignore": IGNORED,
  };
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    try {
      await writeFile(path, content, { flag: "wx" });
      print(`wrote  ${path}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      if (name === ".gitignore") await extendGitignore(path);
      else print(`kept   ${path}`);
    }
  }
  const steps = ['run "What time is it?"', "chat", "eval cases.yaml", "serve"].map((step) => `${launcher()} ${step}`);
  print(`\nNext:\n  ${[...(folder === "." ? [] : [`cd ${quote(folder)}`]), ...steps].join("\n  ")}`);
  return EXIT.done;
}
