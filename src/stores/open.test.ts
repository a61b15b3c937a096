import fc from "fast-check";
import { expect, test } from "vitest";
import { AFTER_ALL, decode, encode } from "./columns.ts";
import { openStore } from "./open.ts";

test.each([
  "mysql://ana:hunter2@db/belay",
  "postgresql+psycopg://ana:hunter2@db/belay",
  "jdbc:postgresql://db/belay?password=hunter2",
  "postgres:/ana:hunter2@db/belay",
  " postgres://ana:hunter2@db/belay",
  "postgres://ana:hunter2#x@db/belay",
  "postgres://ana:12/hunter2@db/belay",
  "postgres://ana:hunter2%@db/belay",
  "postgres://ana:hunter2@db/belay?schema=a;b",
  "postgres://ana:hunter2@db/belay?pool_size=0",
  "",
])("%j is refused without showing its password", async (location) => {
  const error = await openStore(location, {}).catch((error) => error);
  expect(error).toMatchObject({ code: "invalid_config", message: expect.stringContaining("postgres://") });
  expect(error.message).not.toContain("hunter2");
});

test("encoded text survives UTF-8, and keeps its order and its prefixes", () => {
  const text = fc.string({
    unit: fc.constantFrom(..."\0\x01\x02a0f航\ud7fe\ud7ff\ue000\uffff".split(""), "\ud83d", "\udea2"),
  });
  fc.assert(
    fc.property(text, text, (a, b) => {
      const [first, second] = [Buffer.from(encode(a)), Buffer.from(encode(b))];
      expect([decode(first.toString()), first.includes(0)]).toEqual([a, false]);
      expect(Buffer.compare(first, second)).toBe(a === b ? 0 : a < b ? -1 : 1);
      expect(Buffer.compare(Buffer.from(encode(a + b)), Buffer.from(encode(a) + AFTER_ALL))).toBe(-1);
    }),
    { seed: 1, numRuns: 500 },
  );
});
