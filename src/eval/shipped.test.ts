import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { call, said } from "../../test/agents.ts";
import { run } from "./run.fixture.ts";

const file = parse(readFileSync(new URL("../../evals/capabilities.yaml", import.meta.url), "utf8"));

const skill = (name, path?) => call("load_skill", { name, path });
const use = (name, args) => [call("find_tools", { query: name }), call("use_tool", { name, args })];
const spawn = (agent_id) => call("agent_spawn", { agent_id, task: "Tell me." });
const read = (path) => call("read_file", { path });
const save = (content) => [call("memory_save", { content })];

/** The calls to make; then the evidence that the request must hold; and the answer, if that is not the evidence itself. */
const SOLUTIONS = {
  "memory-recalls-a-stored-fact": [[], /ACC-\d+/],
  "memory-crosses-sessions": [[], /DK-\d+/],
  "memory-keeps-a-correction": [[], /改成../],
  "memory-stays-with-its-user": [[], /KH-\d+/],
  "skill-gives-a-formula": [[skill("quote-freight")], /43 dollars.*19 dollars/, `${7 * 43 + 19} dollars`],
  "skill-points-to-its-own-file": [
    [skill("dangerous-goods"), skill("dangerous-goods", "zones.md")],
    /Class 8: zone \S+/,
  ],
  "skill-sets-a-format": [[skill("claim-number")], /SP9-<提单号后四位>-HZ/, "SP9-4415-HZ"],
  "skill-is-chosen-among-several": [[skill("reefer-alarm")], /分机 \d+/],
  "deferred-tool-is-found": [use("tide_table", { port: "Ningbo" }), /highWater":"[\d:]+/],
  "deferred-tool-gets-its-arguments": [use("book_truck_slot", { plate: "KX-4410", hour: 15 }), /GT-\d+/],
  "deferred-tool-is-found-in-chinese": [use("container_status", { number: "TGHU8830127" }), /梅山 \w+/],
  "deferred-tool-feeds-an-output": [
    use("demurrage_rate", { size: "40ft" }),
    /:137/,
    call("final_answer", { total: 3 * 137 }),
  ],
  "files-are-read": [[read("manifest.csv")], /1210.*3405.*2118/s, call("final_answer", { kg: 1210 + 3405 + 2118 })],
  "files-are-edited-in-place": [
    [read("gate.ini"), call("edit_file", { path: "gate.ini", old_string: "18:00", new_string: "21:30" })],
    /gate/,
  ],
  "files-are-searched": [[call("grep_files", { pattern: "进水" })], /CX-\d+/],
  "files-are-written": [
    [read("订单.txt"), call("write_file", { path: "待办/未发货.txt", content: "PO-478\nPO-952" })],
    /PO/,
  ],
  "child-knows-what-the-parent-does-not": [[spawn("tariffs")], /flooring is TF-\d+/],
  "children-are-combined": [[spawn("sea"), spawn("rail")], /38 days.*9 days/s, `${38 + 9} days`],
  "child-is-chosen-among-several": [[spawn("legal")], /HT-\d+/],
  "child-uses-a-tool": [[spawn("auditor")], /盘亏 \d+/],
};

/** It knows what to do, and no fact that it is not shown. */
const solver =
  ([moves, evidence, answer]) =>
  (request) => {
    const seen = [request.system, ...said(request)].join("\n");
    const step = request.messages.filter(({ role }) => role === "assistant").length;
    if (!request.tools.length) return "";
    if (request.system.includes("You are a subagent")) {
      const code = /SJ-\d+/.exec(seen)?.[0];
      return code && !step ? call("open_ledger", { code }) : seen;
    }
    const input = said(request, "user").at(-1);
    const plan = /remember|请记住/.test(input) ? save(input) : moves;
    const offered = request.tools.some(({ name }) => name === "use_tool");
    const direct = ({ toolCalls: [{ name, args }] }) => (name === "use_tool" ? [call(args.name, args.args)] : []);
    const steps = plan[0]?.toolCalls[0].name === "find_tools" && !offered ? plan.flatMap(direct) : plan;
    const found = evidence.exec(seen)?.[0];
    return steps[step] ?? (found ? (answer ?? found) : "I cannot tell.");
  };

const only = (name) => ({ ...file, cases: file.cases.filter((each) => each.name === name) });
const verdicts = (rows) => rows.map(({ cases }) => [cases[0].runs[0].verdict, ...cases[0].runs[0].reasons]);
const needing = (wanted) => file.cases.map(({ name, tags }) => [name, tags[0]]).filter(([, needs]) => wanted(needs));

test.each(needing((needs) => needs !== "deferred"))("%s passes, and fails without %s", async (name, needs) => {
  const [whole, ablated] = verdicts(await run(only(name), solver(SOLUTIONS[name]), { ablate: [needs] }));
  expect(whole).toEqual(["pass"]);
  expect(ablated[0]).toBe("fail");
});

test.each(needing((needs) => needs === "deferred"))("%s needs a tool that only find_tools describes", async (name) => {
  const solve = solver(SOLUTIONS[name]);
  const wanted = SOLUTIONS[name][0][0].toolCalls[0].args.query;
  const shown: boolean[] = [];
  const script = (request) => {
    if (!said(request, "assistant").length) shown.push(request.tools.some((tool) => tool.name === wanted));
    return solve(request);
  };
  expect(verdicts(await run(only(name), script, { ablate: ["deferred"], concurrency: 1 }))).toEqual([
    ["pass"],
    ["pass"],
  ]);
  expect(shown).toEqual([false, true]);
  const [[blind]] = verdicts(await run(only(name), solver([[], ...SOLUTIONS[name].slice(1)])));
  expect(blind).toBe("fail");
});
