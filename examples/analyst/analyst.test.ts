import { cpSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { eventually, folder, root, start, startBelay } from "../../src/cli/belay.fixture.ts";
import { noBubblewrap } from "../../src/environments/back-ends.fixture.ts";
import { freePort } from "../../test/free-port.ts";
import { mockProvider, wireText } from "../../test/mock-provider.ts";

const here = import.meta.dirname;
const fflate = realpathSync(join(root, "node_modules/fflate"));

/** Sums the last column, and writes the total in a chart and in a copy of the workbook. */
const ANALYSIS = String.raw`
const fs = require("node:fs");
const { unzipSync, zipSync, strFromU8, strToU8 } = require(${JSON.stringify(fflate)});
const parts = unzipSync(fs.readFileSync(process.argv[2]));
const path = "xl/worksheets/sheet1.xml";
const sheet = strFromU8(parts[path]);
const total = [...sheet.matchAll(/<c r="D\d+" t="n"><v>(\d+)/g)].reduce((sum, cell) => sum + Number(cell[1]), 0);
parts[path] = strToU8(sheet.replace("</sheetData>", "<row><c><v>" + total + "</v></c></row></sheetData>"));
fs.mkdirSync("out");
fs.writeFileSync("out/总计.xlsx", zipSync(parts));
fs.writeFileSync("out/chart.svg", '<svg xmlns="http://www.w3.org/2000/svg"><text>' + total + "</text></svg>");
console.log(process.cwd(), total, process.env.ANALYST_KEY);`;

const ANALYST_KEY = "ana-0123456789abcdef0123456789";
const WORKBOOK = join(here, "shipments.xlsx");

function copyExample() {
  const cwd = folder();
  for (const path of ["belay.yaml", "workspace/AGENTS.md"]) cpSync(join(here, path), join(cwd, path));
  return cwd;
}

async function serve(cwd, mock, port = 0) {
  const BELAY_SANDBOX = JSON.stringify({ kind: "bubblewrap", readOnly: [fflate] });
  const flags = ["--port", String(port), "--model", "mock", "--base-url", mock.baseURL];
  const server = startBelay(["serve", ...flags], { cwd, env: { ANALYST_KEY, BELAY_SANDBOX } });
  return { ...server, env: { ANALYST_KEY, ANALYST_URL: await server.printed(/http:\S+(?=\n)/) } };
}

const ask = (args, options) =>
  start(join(root, "node_modules/.bin/jiti"), [join(here, "ask.ts"), ...args], options).done;

test.skipIf(noBubblewrap)(
  "a workbook goes in, code runs in the sandbox, and a chart and a workbook come back",
  async () => {
    const share = (path) => ({ name: "share_file", args: { path } });
    const mock = await mockProvider([
      ({ messages }) => {
        const [upload] = /uploads\/[\w-]+\/shipments\.xlsx/.exec(wireText(messages.at(-1).content));
        return { calls: [{ name: "execute", args: { command: `node - ${upload} <<'END'${ANALYSIS}\nEND` } }] };
      },
      { calls: [share("out/chart.svg"), share("out/总计.xlsx")] },
      "Rotterdam earns most.",
    ]);
    const cwd = copyExample();
    const { env } = await serve(cwd, mock);
    expect(await ask([WORKBOOK, "Which port earns most?"], { cwd, env })).toMatchObject({
      code: 0,
      stdout: "Rotterdam earns most.\nSaved out/chart.svg\nSaved out/总计.xlsx\n",
    });
    expect(JSON.stringify(mock.requests[0].messages)).toMatch(/data analyst.*\| Month \| Port \|/);
    expect(mock.requests[0].tools.map((tool) => tool.function.name)).toContain("share_file");
    expect(mock.requests[1].messages.at(-1).content).toContain("/workspace 1511900 undefined");
    expect(readFileSync(join(cwd, "out/chart.svg"), "utf8")).toContain("<text>1511900</text>");
    const workbook = unzipSync(readFileSync(join(cwd, "out/总计.xlsx")));
    expect(strFromU8(workbook["xl/worksheets/sheet1.xml"])).toContain("<v>1511900</v>");
  },
);

test.skipIf(noBubblewrap)("the answer comes although the server is killed during a command", async () => {
  const command = "test -e started || { touch started; sleep 300; }; echo Finished";
  const mock = await mockProvider([
    { calls: [{ name: "execute", args: { command } }] },
    ({ messages }) => messages.at(-1).content.trim(),
  ]);
  const [cwd, port] = [copyExample(), await freePort()];
  const first = await serve(cwd, mock, port);
  const asked = ask([WORKBOOK, "Which", "port?"], { cwd, env: first.env });
  await eventually(() => expect(readdirSync(cwd, { recursive: true }).join("\n")).toMatch(/\/started$/m));
  first.child.kill("SIGKILL");
  await first.done;
  await serve(cwd, mock, port);
  expect(await asked).toMatchObject({ code: 0, stdout: "Finished\n" });
  expect(JSON.stringify(mock.requests[0].messages)).toContain("Which port?");
});

test.each([
  [{}, /^Set ANALYST_KEY.*\n$/],
  [{ ANALYST_KEY }, /^.*no such file.*absent\.xlsx.*\n$/],
])("a mistake gets one line that names it: %j", async (env, line) => {
  const { code, stderr } = await ask(["absent.xlsx", "Which port?"], { cwd: folder(), env });
  expect([code, stderr]).toEqual([1, expect.stringMatching(line)]);
});
