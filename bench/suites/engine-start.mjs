// The time from starting a process until the model has its first request, against the hand-written loop.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { clock, medians, scratchFolder, startMock } from "../kit/index.mjs";

const PROGRAM = fileURLToPath(new URL("../kit/first-request.mjs", import.meta.url));

export default async function () {
  const mock = await startMock();
  const cwd = scratchFolder();
  const start =
    (kind, ...store) =>
    async () => {
      const started = clock();
      await promisify(execFile)(process.execPath, [PROGRAM, kind, mock.model().baseURL, ...store], { cwd });
      return (await mock.stats()).firstAt - started;
    };
  const ms = await medians(
    {
      baseline: start("baseline"),
      memory: start("react"),
      sqlite: start("react", "react.db"),
      harness: start("harness"),
    },
    { rounds: 11, warmUps: 1 },
  );
  mock.close();
  const row = (what, own) => ({
    name: `Start to first request, ${what}`,
    value: own / ms.baseline,
    unit: "× baseline",
    atMost: 1.7,
    detail: `${Math.round(own)} ms against ${Math.round(ms.baseline)} ms`,
  });
  return [row("in memory", ms.memory), row("on SQLite", ms.sqlite), row("whole harness", ms.harness)];
}
