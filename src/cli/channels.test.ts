import { expect, test } from "vitest";
import { startDingTalk } from "../channels/dingtalk/stand-in.fixture.ts";
import { startFeishu } from "../channels/feishu/stand-in.fixture.ts";
import { startGitHub } from "../channels/github/stand-in.fixture.ts";
import { startGitLab } from "../channels/gitlab/stand-in.fixture.ts";
import { BUILT_IN_KINDS } from "../channels/kinds.ts";
import { started, watch } from "../channels/serve.fixture.ts";
import { startSlack } from "../channels/slack/stand-in.fixture.ts";
import { startTelegram } from "../channels/telegram/stand-in.fixture.ts";
import { startWeCom } from "../channels/wecom/stand-in.fixture.ts";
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
    "own.mjs": `export default {
      create: ({ number }) => ({
        format: { dialect: "plain", maxLength: 160 },
        check: async () => "pager " + number,
        async connect() {},
        async send() {},
      }),
    };`,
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

test("every kind passes belay doctor, fails it with wrong credentials, and answers through belay serve", async () => {
  const starts = {
    dingtalk: startDingTalk(),
    feishu: startFeishu("long connection"),
    wecom: startWeCom(),
    github: startGitHub(),
    gitlab: startGitLab(),
    slack: startSlack("socket"),
    telegram: startTelegram(),
  };
  const bots = await Promise.all(Object.values(starts).map(started));
  const names = Object.keys(starts);
  expect(names).toEqual(Object.keys(BUILT_IN_KINDS));
  function project(which) {
    const entries = names.map((name, index) => [name, { ...bots[index][which], agent: "agent", allow: "*" }]);
    const auth = { apiKeys: [{ key: "a-key-that-is-long-enough", user: "ana" }] };
    const config = { model: "fake:fake", web: false, auth, channels: Object.fromEntries(entries) };
    return folder({ "belay.yaml": JSON.stringify(config) });
  }
  async function findings(cwd) {
    const { stdout } = await belay(["doctor", "--json"], { cwd });
    return JSON.parse(stdout).filter(({ check }) => check.startsWith("channel"));
  }
  const each = (status) => names.map((name) => ({ check: `channel ${name}`, status }));
  const cwd = project("settings");
  const refused = await findings(project("refusedSettings"));
  expect(refused).toMatchObject(each("fail"));
  expect(await findings(cwd)).toMatchObject(each("ok"));

  const url = await startBelay(["serve", "--port", "0"], { cwd }).printed(/http:\S+(?=\n)/);
  for (const [index, bot] of bots.entries()) {
    bot.webhookUrl = `${url}/v1/channels/${names[index]}`;
    await watch(bot).say({ from: "1001", group: "77", text: "/new" });
    await watch(bot).shows("new conversation", "77");
  }
  // A second connection would end the server's.
  expect((await findings(cwd))[names.indexOf("wecom")].detail).toContain("a running server holds");
}, 180_000);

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
