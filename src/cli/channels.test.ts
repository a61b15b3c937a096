import { expect, test } from "vitest";
import { BUILT_IN_KINDS } from "../channels/kinds.ts";
import { started, watch } from "../channels/serve.fixture.ts";
import { startTelegram } from "../channels/telegram/stand-in.fixture.ts";
import { belay, folder, startBelay } from "./belay.fixture.ts";
import { KIND_SETTINGS } from "./config/channels-schema.ts";

const yamlFor = ({ baseURL }, rest = "") => `model: fake:fake
web: false
channels:
  desk: { kind: telegram, agent: agent, token: "$secret:BOT", baseURL: "${baseURL}", allow: [1001] }
${rest}`;

test("belay serve starts the file's channels, and stops them on SIGTERM", async () => {
  const bot = await started(startTelegram("polling"));
  const cwd = folder({ "belay.yaml": yamlFor(bot.settings) });
  const { child, done } = startBelay(["serve", "--port", "0"], { cwd, env: { BOT: bot.settings.token } });
  await watch(bot).say({ from: "1001", text: "/new" });
  await watch(bot).shows("new conversation");
  child.kill("SIGTERM");
  expect(await done).toMatchObject({ code: 0, stderr: expect.not.stringContaining(bot.settings.token) });
});

test("belay doctor tries each channel's credentials, also those of a kind from a module", async () => {
  const bot = await started(startTelegram("polling"));
  const cwd = folder({
    "belay.yaml": yamlFor(bot.settings, '  own: { kind: ./own.mjs, agent: agent, allow: "*", number: 7 }'),
    "own.mjs": 'export default { create: ({ number }) => ({ check: async () => "pager " + number }) };',
  });
  async function findings(BOT) {
    const { stdout } = await belay(["doctor", "--json"], { cwd, env: { BOT } });
    return JSON.parse(stdout).flatMap(({ check, status, detail }) =>
      /^channel/.test(check) ? `${status} ${detail}` : [],
    );
  }
  expect(await findings(bot.settings.token)).toEqual([
    expect.stringMatching(/^ok .*@desk_bot/),
    expect.stringMatching(/^ok .*pager 7/),
  ]);
  expect((await findings("42:wrong"))[0]).toMatch(/^fail .*401.*channels\.desk/);
});

test("a channel's faults are listed with their lines", async () => {
  const cwd = folder({
    "belay.yaml": yamlFor({ baseURL: "here" }, "  own: { kind: ./gone.mjs, agent: other, allow: [] }"),
  });
  const { code, stderr } = await belay(["serve"], { cwd });
  expect(code).toBe(2);
  for (const fault of [
    /:4: channels.desk.token needs the secret BOT/,
    /:4: .*baseURL/,
    /:5: .*gone.mjs/,
    /:5: .*"other"/,
  ])
    expect(stderr).toMatch(fault);
});

test("the schema lists each kind's own settings", async () => {
  expect(Object.keys(KIND_SETTINGS).sort()).toEqual(Object.keys(BUILT_IN_KINDS).sort());
  for (const [name, { required, optional = [] }] of Object.entries(KIND_SETTINGS)) {
    const problems = (await BUILT_IN_KINDS[name]()).settings({ qqqqqqqqqqqq: 1 }, []);
    const known = problems.flatMap(({ message }) => message.split("the known ones are ")[1]?.split(", ") ?? []);
    expect(known.sort(), name).toEqual([...required, ...optional, "baseURL"].sort());
    expect(
      problems.flatMap(({ path }) => path),
      name,
    ).toEqual(expect.arrayContaining(required));
  }
});
