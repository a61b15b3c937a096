import { expect, onTestFinished, test, vi } from "vitest";
import { ana, plugged, said } from "../../../test/plugged.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { memory } from "../memory/index.ts";
import { clock } from "./index.ts";

function setDate(time) {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

test("each caller is told their own day before their words, and again only when it changes", async () => {
  const timeZone = (ctx) => (ctx.userId === "ana" ? "Asia/Shanghai" : "America/Lima");
  const { agent, last } = await plugged([clock({ timeZone })]);
  async function toldAt(time, ids) {
    setDate(time);
    await agent.call("Hello.", ids);
    return said(last(), "user").match(/Today.*|Hello/g);
  }
  const tuesday = "Today is Tuesday, 2031-03-04 (Asia/Shanghai).";
  expect(await toldAt("2031-03-04T01:00Z", ana)).toEqual([tuesday, "Hello"]);
  expect(await toldAt("2031-03-04T15:59Z", ana)).toEqual([tuesday, "Hello", "Hello"]);
  expect((await toldAt("2031-03-04T16:00Z", ana))[3]).toBe("Today is Wednesday, 2031-03-05 (Asia/Shanghai).");
  expect((await toldAt("2031-03-04T01:00Z", { userId: "bo" }))[0]).toBe("Today is Monday, 2031-03-03 (America/Lima).");
});

test("the date is in the bill, and is nothing to answer", async () => {
  const { agent } = await plugged([clock()]);
  expect((await agent.inspect(ana)).items).toMatchObject([{ source: "clock" }]);
  await expect(agent.call([], ana)).rejects.toMatchObject({ code: "invalid_input" });
});

test("a wrong zone is refused, and one from a function gives way to the process's", async () => {
  expect(() => clock({ timeZone: "Beijing" })).toThrow(/clock.timeZone must be an IANA time zone/);
  const { agent, last, warnings } = await plugged([clock({ timeZone: () => "Beijing" })]);
  await agent.call("Hello.", ana);
  expect(said(last())).toContain("Today is");
  expect(warnings).toEqual([expect.stringMatching(/clock.timeZone.*IANA/)]);
});

test("notes, extraction and the merge go by the session's day", async () => {
  setDate("2031-03-04T11:00Z");
  const model = scriptedModel(() => "- Pays in euros.");
  const { agent, use } = await plugged([clock({ timeZone: "Pacific/Kiritimati" }), memory({ model })]);
  expect((await use("memory_save", { content: "Pays in euros." })).text).toContain("memory/2031-03-05.md");
  await agent.maintain();
  expect(model.requests.map((request) => said(request).split("\n")[0])).toEqual(
    Array(2).fill("Today is Wednesday, 2031-03-05."),
  );
});
