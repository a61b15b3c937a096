// The server's live memory after 10,000 finished turns and after 50,000.
import { liveBytes } from "../kit/index.mjs";
import { startService, startUsers } from "../kit/service.mjs";

export default async function () {
  const users = startUsers();
  const { target, close } = await startService({ model: { id: "instant", generate: async () => ({ text: "Done." }) } });
  async function megabytesAfter(from, to) {
    await users.run("finishTurns", { target, from, to });
    return (await liveBytes()) / 2 ** 20;
  }
  const [early, late] = [await megabytesAfter(0, 10_000), await megabytesAfter(10_000, 50_000)];
  users.close();
  await close();
  const detail = `${late.toFixed(1)} MB against ${early.toFixed(1)} MB`;
  return [{ name: "heap after 50,000 turns", value: late / early, unit: "× after 10,000", atMost: 1.1, detail }];
}
