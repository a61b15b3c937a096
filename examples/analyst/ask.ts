// Sends a workbook and a question to the server, and saves the files that come back in ./out.
import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { createClient } from "belay-harness/client";

const [workbook, question] = process.argv.slice(2);
if (!workbook || !question) {
  console.error('Usage: ask.ts shipments.xlsx "Which port earns most?"');
  process.exit(2);
}

const url = process.env.ANALYST_URL ?? "http://127.0.0.1:4100";
const analyst = createClient({ url, token: process.env.ANALYST_KEY }).agent("analyst");
const sessionId = randomUUID();
const session = analyst.session(sessionId);

const data = await readFile(workbook, "base64");
const { turnId } = await session.submit([
  { type: "text", text: question },
  { type: "file", name: basename(workbook), url: `data:application/octet-stream;base64,${data}` },
]);
const reply = await session.wait(turnId);
console.log(reply.text);

await mkdir("out", { recursive: true });
for (const file of reply.files ?? []) {
  const { bytes } = await analyst.files({ sessionId }).readBytes(file.path);
  const saved = join("out", basename(file.name));
  await writeFile(saved, bytes);
  console.log(`Saved ${saved}`);
}
