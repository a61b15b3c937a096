// 1,000 users, each following a turn of their own, with every answer in mid-stream at the same moment.
import { startService, startUsers } from "../kit/service.mjs";

const SESSIONS = 1000;
const WORDS = 100;

export default async function () {
  const users = startUsers();
  const baseURL = await users.run("pacedModel", { together: SESSIONS, words: WORDS, everyMs: 50 });
  const service = await startService({ model: { model: "mock", baseURL }, concurrency: SESSIONS });
  const failed = await users.run("stream", { target: service.target, sessions: SESSIONS, words: WORDS });
  const peak = process.resourceUsage().maxRSS / 1024;
  users.close();
  await service.close();
  return [
    { name: "1,000 sessions streaming at once, failed", value: failed, unit: "sessions", atMost: 0 },
    { name: "the server's peak resident memory", value: peak, unit: "MB", atMost: 400, detail: "harness, SQLite" },
  ];
}
