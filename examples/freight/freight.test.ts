import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { belay, folder, root, shell, start } from "../../src/cli/belay.fixture.ts";
import { mockProvider } from "../../test/mock-provider.ts";
import tools from "./tools.ts";

/** A git checkout that holds the example and what `npm start` needs. */
async function checkout() {
  const cwd = folder();
  const filter = (path) => !path.endsWith(".belay");
  for (const path of [".gitignore", "package.json", "scripts/start.mjs", "examples/freight"]) {
    cpSync(join(root, path), join(cwd, path), { recursive: true, filter });
  }
  for (const path of ["dist", "node_modules"]) symlinkSync(join(root, path), join(cwd, path));
  await shell("git init -q && git add .", { cwd });
  return cwd;
}

const order = { voyage: "V-2609A", type: "40HQ", quantity: 2 };

test("npm start completes a tool-using turn with no key", async () => {
  const { code, stdout } = await shell('node scripts/start.mjs run "Where is MSC AURORA?"', { cwd: await checkout() });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/V-2609A.*上海→鹿特丹/)]);
});

test("npm start alone serves the example, twice at once", async () => {
  const cwd = await checkout();
  const serve = () => start(process.execPath, ["scripts/start.mjs"], { cwd }).printed(/http:\S+(?=\n)/);
  const [first, second] = [await serve(), await serve()];
  expect(second).not.toBe(first);
  expect((await (await fetch(`${second}/v1/models`)).json()).data).toMatchObject([{ id: "freight" }]);
});

test("a booking waits for approval, and nothing that the agent writes shows in git", async () => {
  const calls = [
    { name: "memory_save", args: { content: "Ships from Shanghai." } },
    { name: "write_file", args: { path: "quote.md", content: "5300" } },
    { name: "book_container", args: order },
  ];
  const mock = await mockProvider([{ calls }, "Booked."]);
  const cwd = await checkout();
  const env = { BELAY_CONFIG: "examples/freight", BELAY_MODEL: "mock", BELAY_MODEL_BASE_URL: mock.baseURL };
  expect((await belay(["run", "Book.", "--session", "s"], { cwd, env })).code).toBe(3);
  expect(JSON.stringify(mock.requests[0].messages)).toMatch(/freight forwarder.*rates\.md.*quote-a-shipment/);
  expect((await belay(["sessions", "respond", "s", "--approve"], { cwd, env })).stdout).toBe("Booked.\n");
  expect(JSON.parse(readFileSync(join(cwd, "examples/freight/.belay/bookings.jsonl"), "utf8"))).toMatchObject(order);
  expect(await shell("git ls-files --others --modified --exclude-standard", { cwd })).toMatchObject({
    code: 0,
    stdout: "",
  });
});

test("after a crash, book_container can tell whether it booked", async ({ onTestFinished }) => {
  vi.stubEnv("FREIGHT_LEDGER", join(folder(), "bookings.jsonl"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const [, book] = tools;
  expect(await book.reconcile(order, { idempotencyKey: "k1" })).toBeUndefined();
  const result = await book.run(order, { idempotencyKey: "k1" });
  expect(await book.reconcile(order, { idempotencyKey: "k1" })).toEqual({ result });
  expect(await book.reconcile(order, { idempotencyKey: "k2" })).toBeUndefined();
});

test("a shipment goes from the quote to the letter, through several processes, and is booked once", async () => {
  const mock = await mockProvider(["Your cargo has sailed."]);
  const cwd = await checkout();
  const env = { BELAY_CONFIG: "examples/freight", BELAY_MODEL: "mock", BELAY_MODEL_BASE_URL: mock.baseURL };
  const sessions = (...args) => belay(["sessions", ...args], { cwd, env });
  const quoted = await sessions("run", "s", "ship_order", "--args", JSON.stringify(order));
  expect([quoted.code, quoted.stderr]).toEqual([3, expect.stringMatching(/· quote.*5300/s)]);
  expect((await sessions("show", "s")).stdout).toContain("· ask a person");
  expect((await sessions("respond", "s", "--result", "yes")).code).toBe(3);
  await sessions("signal", "s", "sailed", "--value", '{"vessel":"MSC AURORA"}');

  const { stdout, stderr } = await sessions("respond", "s", "--approve");
  expect([stdout, stderr]).toEqual(["Your cargo has sailed.\n", expect.stringMatching(/signal sailed until \d{4}-/)]);
  const { number } = JSON.parse(readFileSync(join(cwd, "examples/freight/.belay/bookings.jsonl"), "utf8"));
  expect(JSON.stringify(mock.requests[0].messages)).toContain(`${number} has sailed on MSC AURORA`);
}, 120_000);

test("the library script runs", async () => {
  const { code, stdout } = await shell("node_modules/.bin/jiti examples/freight/main.ts", { cwd: await checkout() });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/query_vessel_schedule.*V-2609A.*completed/s)]);
});
