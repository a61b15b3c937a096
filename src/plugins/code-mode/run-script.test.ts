import { describe, expect, it } from "vitest";
import { runScript, type ScriptHost } from "./run-script.ts";

const start = { now: Date.UTC(2026, 0, 2), seed: [11, 22, 33, 44] };

function run(code: string, call: ScriptHost["call"] = async (_, args) => args, limits = {}) {
  const host = { signal: new AbortController().signal, call, busy() {} };
  return runScript(code, start, { timeoutMs: 20_000, memoryMb: 32, ...limits }, host);
}

describe("a script", () => {
  it("gives what it logged and returned", async () => {
    const code = `console.log("箱", { n: 1n }, new Set([2])); return await tools["port-eta"]({ ship: "Aurora" });`;
    expect(await run(code)).toBe('箱 {"n":"1"} [2]\n{"ship":"Aurora"}');
  });

  it("has the same clock and random numbers on every run", async () => {
    const code =
      "await tools.a(); return [new Date(), Date.now(), Math.random(), globalThis.Math.random(), Math.max(1, 2)]";
    const first = await run(code);
    const [date, now, one, two, max] = JSON.parse(first);
    expect([date, now, max]).toEqual(["2026-01-02T00:00:00.000Z", start.now + 1, 2]);
    expect(one).not.toBe(two);
    expect(await run(code)).toBe(first);
  });

  it("can catch a tool's error, and is told the line of one that it does not catch", async () => {
    const fail = () => Promise.reject(new Error("no space"));
    expect(await run("return tools.book().catch((error) => error.message)", fail)).toBe("no space");
    await expect(run("console.log('so far');\n\nawait tools.book();", fail)).rejects.toThrow(
      "Error: no space (line 3)\nIt had logged:\nso far",
    );
  });

  it("ends when a race is won, and names the call that it left", async () => {
    const call = (name: string) => (name === "fast" ? Promise.resolve("won") : new Promise(() => {}));
    expect(await run("return Promise.race([tools.slow(), tools.fast()])", call)).toMatch(/^won\n.*calls of slow\./);
  });

  it("is not charged for the time of its tools", async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 1200, "done"));
    expect(await run("return tools.slow()", slow, { timeoutMs: 1000 })).toBe("done");
  });

  it("has its output cut", async () => {
    const output = await run("for (let i = 0; i < 300; i++) console.log('x'.repeat(1000))");
    expect(output).toMatch(/cut: a script gives at most 100000 characters/);
    expect(output.length).toBeLessThan(100_100);
  });

  it.each([
    ["const a = 1;\nconst = 2;", /SyntaxError.*line 2/],
    ["await new Promise(() => {})", /promise that nothing will resolve/],
    ["const all = []; for (;;) all.push(new Uint8Array(1e6))", /more than 32 MB/],
    ["const all = []; for (;;) all.push({ a: [all.length] })", /more than 32 MB/],
    ["const f = () => f() + 1; f()", /stack/i],
    ["for (;;) await tools.page()", /at most 1000 calls/],
    ["await tools.page(1)", /takes one object/],
    ["throw { ref: 'B1' }", /{"ref":"B1"}/],
    ["```js\r\nnull.ref\r\n```", /TypeError.*line 2/],
    ["return process.pid", /process.* not defined/],
    ["return import('node:fs')", /module/],
  ])("fails with the cause: %s", async (code, cause) => {
    await expect(run(code)).rejects.toThrow(cause);
  });

  it.each(["for (;;) {}", "for (;;) await null", "try { for (;;) {} } catch {}"])("is stopped: %s", async (code) => {
    await expect(run(code, undefined, { timeoutMs: 100 })).rejects.toThrow(/computed for too long/);
  });
});
