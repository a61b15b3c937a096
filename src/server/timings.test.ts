import { expect, onTestFinished, test, vi } from "vitest";
import { ana, gate, react, sqliteFile } from "../../test/agents.ts";
import { scriptedModel } from "../testing/scripted-model.ts";
import { timeEvents } from "./timings.ts";

test("a quiet turn is counted until it has ended in another process", async () => {
  const [store, asked] = [sqliteFile(), gate()];
  const first = await react({ store, model: scriptedModel(() => new Promise(asked.open)) });
  const api = await react({ store, model: scriptedModel([]), worker: false });
  const { running } = timeEvents({ subscribe: first.subscribe, session: api.session });
  const { turnId } = await first.session(ana).submit("Go.");
  await asked.opened;
  await first.close({ drainMs: 0 });
  await react({ store, model: scriptedModel(["Done."]) });
  await api.session(ana).wait(turnId);
  expect(running()).toBe(1);

  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  await vi.waitFor(() => expect(running()).toBe(0), 15_000);
});
