// Sends a workbook and a question to the server, and saves the files that come back in ./out.
import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { createClient } from "belay-harness/client";

async function ask(workbook: string | undefined, question: string): Promise<void> {
  if (!workbook || !question) throw new Error('Usage: ask.ts shipments.xlsx "Which port earns most?"');
  const { ANALYST_URL: url = "http://127.0.0.1:4100", ANALYST_KEY: token } = process.env;
  if (!token) throw new Error("Set ANALYST_KEY to the key that the server was started with.");
  const analyst = createClient({ url, token }).agent("analyst");
  const sessionId = randomUUID();
  const session = analyst.session(sessionId);

  const data = await readFile(workbook, "base64");
  const { turnId } = await session.submit([
    { type: "text", text: question },
    { type: "file", name: basename(workbook), url: `data:application/octet-stream;base64,${data}` },
  ]);
  let reply = await session.wait(turnId);
  // The server died during a command. That can have changed only this session's files, so it may run again.
  while (reply.pending[0]?.kind === "uncertain") {
    await session.respond(reply.pending[0].id, { decision: "approve" });
    reply = await session.wait(turnId);
  }
  if (reply.status !== "completed") throw new Error(`The turn is ${reply.status}. Open it in the console at ${url}.`);
  console.log(reply.text);

  await mkdir("out", { recursive: true });
  for (const file of reply.files ?? []) {
    const { bytes } = await analyst.files({ sessionId }).readBytes(file.path);
    const saved = join("out", basename(file.name));
    await writeFile(saved, bytes);
    console.log(`Saved ${saved}`);
  }
}

const [workbook, ...words] = process.argv.slice(2);
await ask(workbook, words.join(" ")).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
