import { decodeText } from "../../lib/encoding.ts";
import { isBlank } from "../../lib/text.ts";
import type { Invocation } from "../arguments.ts";
import { readAttachment } from "../attachments.ts";
import { UsageError } from "../output.ts";
import { isRedirected, readStdin } from "../stdin.ts";
import { chosenSession, runTurn } from "../turn.ts";
import { withAgent } from "../with-agent.ts";

async function readTask(words: string[]): Promise<string> {
  const typed = words.filter((word) => word !== "-").join(" ");
  const asked = words.includes("-");
  if (process.stdin.isTTY && !asked) return typed;
  const firstByteTimeoutMs = typed && !asked && !isRedirected() ? 50 : undefined;
  const piped = (await decodeText(await readStdin({ megabytes: 10, firstByteTimeoutMs }))).text;
  if (piped.includes("\0")) throw new UsageError("Standard input is not text.");
  return [typed, piped.trimEnd()].filter(Boolean).join("\n\n");
}

export async function run(invocation: Invocation): Promise<number> {
  const task = await readTask(invocation.words);
  if (isBlank(task)) throw new UsageError('Give a task, as in belay run "Where is MSC AURORA?", or pipe one in.');
  const files = await Promise.all((invocation.lists?.attach ?? []).map(readAttachment));
  const input = files.length ? [{ type: "text" as const, text: task }, ...files] : task;
  return withAgent(invocation, "turns", async (agent) => {
    const ids = { userId: invocation.values.user, sessionId: await chosenSession(agent, invocation) };
    return runTurn(agent, input, ids, invocation);
  });
}
