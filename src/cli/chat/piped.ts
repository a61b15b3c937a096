import { createInterface } from "node:readline";
import type { BelayAgent } from "../../core/agent.ts";
import { messageOf } from "../../core/errors.ts";
import type { Input } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { decodeText } from "../../lib/encoding.ts";
import { isBlank } from "../../lib/text.ts";
import type { Invocation } from "../arguments.ts";
import { describeFile } from "../attachments.ts";
import { EXIT, note, print } from "../output.ts";
import { followSignIns, printTurn, reportSuspended, watchForStop } from "../turn.ts";
import { ANSWERS, choicesText, describeRequest } from "./requests.ts";
import { isSlash, runSlash } from "./slash.ts";
import { createStyle } from "./style.ts";

function answerFrom(line: string, { kind }: InputRequest): Answer {
  const { choices, typed } = ANSWERS[kind];
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/.exec(line.trim()) ?? [];
  const gives = choices.find(({ key, label }) => [key, label].includes(word.toLowerCase()))?.gives;
  if (gives && "ask" in gives) return gives.answer(rest);
  return gives && !rest ? gives : typed.answer(line);
}

/** Each line is a message, a command, or the answer to what is pending. Standard output holds the answers alone. */
export async function chatInPipe(
  agent: BelayAgent,
  sessionId: string | undefined,
  invocation: Invocation,
): Promise<number> {
  const userId = invocation.values.user;
  const style = createStyle(false);
  const stop = watchForStop();
  let session = agent.session({ userId, sessionId });
  let pending: InputRequest[] = [];
  let code: number = EXIT.done;
  let leaving = false;

  async function ask() {
    pending = await session.pending();
    if (!pending[0]) return;
    const lines = await describeRequest(
      pending[0],
      () => agent.workspace({ userId, sessionId: session.sessionId }),
      style,
    );
    note([...lines, choicesText(pending[0], style)].join("\n"));
  }

  async function turn(input: Input, answers?: Record<string, Answer>) {
    const options = { userId, sessionId: session.sessionId, answers, signal: stop.signal };
    const reply = await printTurn(agent.streamEvents(input, options), invocation)
      .then((reply) => followSignIns(agent, reply, invocation, stop.signal))
      .finally(ask);
    for (const file of reply?.files ?? []) note(describeFile(file, agent, options));
  }

  async function open(id?: string) {
    session = agent.session({ userId, sessionId: id });
    await ask();
  }

  function quit() {
    leaving = true;
  }

  async function hear(line: string) {
    if (isBlank(line)) return;
    try {
      if (isSlash(line)) {
        const shown = await runSlash(line, { agent, session, open, send: turn, quit });
        if (shown) print(shown);
      } else if (pending[0]) await turn([], { [pending[0].id]: answerFrom(line, pending[0]) });
      else await turn(line);
    } catch (error) {
      if (!stop.signal.aborted) note(`belay: ${messageOf(error)}`);
      code = EXIT.failed;
    }
  }

  const prompt = () => process.stdin.isTTY && process.stderr.write("> ");
  await ask();
  await hear(invocation.words.join(" "));
  prompt();
  // As bytes, so that each line is decoded from whatever encoding it is in.
  const lines = createInterface({
    input: process.stdin.setEncoding("latin1"),
    crlfDelay: Infinity,
    signal: stop.signal,
  });
  for await (const line of lines) {
    await hear((await decodeText(Buffer.from(line, "latin1"))).text);
    if (leaving || stop.signal.aborted) break;
    prompt();
  }
  if (stop.signal.aborted) return stop.code();
  return pending.length ? reportSuspended({ pending, sessionId: session.sessionId }, invocation) : code;
}
