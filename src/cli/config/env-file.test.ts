import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { mockProvider } from "../../../test/mock-provider.ts";
import { belay, folder } from "../belay.fixture.ts";
import { loadEnvFile } from "./env-file.ts";

async function load(files) {
  const [home, env] = [folder(files), {}];
  const warnings = await loadEnvFile(home, env);
  return { env, warnings: warnings.map((warning) => warning.replace(`${home}/`, "")) };
}

const CLEAN = "MY_KEY=sk-1\n# 这是模型服务的密钥，请不要提交\nGREETING=你好，欢迎使用\n";

const SAVED = {
  "a BOM and CRLF": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
  "CR alone": CLEAN.replaceAll("\n", "\r"),
  "UTF-16, from PowerShell": iconv.encode(CLEAN, "utf16le", { addBOM: true }),
  GBK: iconv.encode(CLEAN, "gbk"),
  "export, quotes and spaces": `export MY_KEY="sk-1"\n  \n\tGREETING = '你好，欢迎使用'  \n`,
  "comments and a title": "My keys\nMY_KEY=sk-1 # mine\n  # OLD=1\nGREETING=你好，欢迎使用\n# LAST=1",
};

test.each(Object.entries(SAVED))("a .env reads the same with %s", async (_, content) => {
  expect(await load({ ".env": content })).toEqual({
    env: { MY_KEY: "sk-1", GREETING: "你好，欢迎使用" },
    warnings: [],
  });
});

test("a mistyped line gets a warning with its number and without its value, and the next line is read", async () => {
  const { env, warnings } = await load({ ".env": "set A_KEY=sk-1\nB_KEY: sk-1\nC_KEY＝sk-1\nD_KEY=“sk-1”\nE_KEY=5" });
  expect(env).toEqual({ E_KEY: "5" });
  expect(warnings.map((warning) => warning.split(" ")[0])).toEqual([".env:1", ".env:2", ".env:3", ".env:4"]);
  expect(warnings.join()).not.toContain("sk-1");
});

test("a folder named .env is passed over, and a file over 1 MB gets a warning", async () => {
  expect(await load({ ".env/pyvenv.cfg": "home = /usr" })).toEqual({ env: {}, warnings: [] });
  expect(await load({ ".env": "A=1\n".repeat(300_000) })).toEqual({
    env: {},
    warnings: [expect.stringContaining("1 MB")],
  });
});

test("belay reads the .env beside its configuration, and the real environment wins", async () => {
  const mock = await mockProvider(() => "Hello.");
  const project = folder({
    "belay.yaml": `store: memory\nmemory: false\nmodel: { provider: deepseek, model: m, baseURL: "${mock.baseURL}" }`,
    ".env": "DEEPSEEK_API_KEY=from-file",
  });
  await belay(["run", "Hi", "--config", join(project, "belay.yaml")]);
  await belay(["run", "Hi"], { cwd: project, env: { DEEPSEEK_API_KEY: "from-shell" } });
  expect(mock.heads.map(({ headers }) => headers.authorization)).toEqual(["Bearer from-file", "Bearer from-shell"]);
});

test("the errors for a missing key and a missing secret mention .env", async () => {
  const cwd = folder({ "belay.yaml": "model: deepseek:deepseek-flash\ninstructions: $secret:RULES" });
  const { stderr } = await belay(["run", "Hi"], { cwd });
  expect(stderr).toMatch(/DEEPSEEK_API_KEY.*\.env/);
  expect(stderr).toMatch(/RULES.*\.env/);
});
