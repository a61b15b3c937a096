// Checks searching by meaning against a real embedding model: the `embedding` that `belay run` would use here.
import { createHarnessAgent } from "belay-harness";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/cli/config/load.ts";
import { scratch } from "../plugged.ts";

const config = await loadConfig({ words: [], values: {}, switches: new Set() }, "turns");
const { embedding } = config.agents[0];

const ENGLISH = {
  refunds: "Refunds reach your card within five working days.",
  password: "Reset a forgotten password from the sign-in page.",
  storms: "The port closes during typhoons.",
  reefers: "Refrigerated containers plug in at berth nine.",
  parking: "Visitors leave cars beside the north gate.",
  canteen: "The canteen serves lunch from noon.",
};
const CHINESE = {
  refunds: "退款会在五个工作日内退回您的银行卡。",
  password: "忘记密码时，请在登录页面重置。",
  storms: "台风期间港口关闭。",
  reefers: "冷藏集装箱在九号泊位接电。",
  parking: "访客的汽车停在北门旁边。",
  canteen: "食堂中午开始供应午餐。",
};
/** No question shares a word with its article, so a search by words cannot answer it. */
const QUESTIONS = { refunds: "money back", storms: "bad weather", canteen: "somewhere to eat" };

async function expectAnswers(articles: Record<string, string>) {
  const files = Object.fromEntries(Object.entries(articles).map(([name, text]) => [`knowledge/${name}.md`, text]));
  const workspace = scratch(files).root;
  const agent = await createHarnessAgent({ model: "fake:fake", embedding, workspace, store: "memory", memory: false });
  onTestFinished(() => agent.close());
  await agent.maintain();
  const session = agent.session({ sessionId: "live" });
  for (const [name, query] of Object.entries(QUESTIONS)) {
    const { turnId } = await session.run("knowledge_search", { query });
    expect((await session.wait(turnId)).sources?.[0], query).toEqual({ path: `knowledge/${name}.md` });
  }
  expect((await agent.usage())[0].inputTokens).toBeGreaterThan(0);
}

test.skipIf(!embedding)("the embedding finds an article by its meaning", () => expectAnswers(ENGLISH));

test.skipIf(!embedding)("the embedding finds a Chinese article for a question in English", () =>
  expectAnswers(CHINESE),
);
