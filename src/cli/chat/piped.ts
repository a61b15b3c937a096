import { createInterface } from "node:readline";
import { messageOf } from "../../core/errors.ts";
import type { Input } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { decodeText } from "../../lib/encoding.ts";
import { isBlank } from "../../lib/text.ts";
import type { Invocation } from "../arguments.ts";
import { describeFile } from "../attachments.ts";
import { EXIT, note, print } from "../output.ts";
import { followSignIns, printAnswer, printTurn, reportSuspended, watchForStop } from "../turn.ts";
import type { Chat } from "./chat.ts";
import { ANSWERS, type Choice, choicesFor, choicesText, describeRequest } from "./requests.ts";
import { isSlash, runSlash } from "./slash.ts";
import { createStyle } from "./style.ts";
import { startTypedCommand, typedCommandOf } from "./typed-command.ts";

function answerFrom(line: string, { kind }: InputRequest, choices: Choice[]): Answer {
  const { typed } = ANSWERS[kind];
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/.exec(line.trim()) ?? [];
  const gives = choices.find(({ key, label }) => [key, label].includes(word.toLowerCase()))?.gives;
  if (gives && "ask" in gives) return gives.answer(rest);
  return gives && !rest ? gives : typed.answer(line);
}

/** Each line is a message, a command, or the answer to what is pending. Standard output holds the answers alone. */
export async function chatInPipe(
  chat: Chat,
  firstSessionId: string | undefined,
  invocation: Invocation,
): Promise<number> {
  const { userId } = chat;
  const style = createStyle(false);
  const stop = watchForStop();
  let { sessionId } = chat.session(firstSessionId);
  let pending: InputRequest[] = [];
  let code: number = EXIT.done;
  let leaving = false;

  // Piped text may be anyone's. It runs no `!command`, sends no `@file`, and its "always" allows no prefix.
  const isTyped = process.stdin.isTTY;
  const choices = (request: InputRequest) =>
    isTyped ? choicesFor(request, chat.options.permissions) : ANSWERS[request.kind].choices;

  async function ask() {
    pending = await chat.session(sessionId).pending();
    if (!pending[0]) return;
    const lines = await describeRequest(pending[0], () => chat.agent.workspace({ userId, sessionId }), style);
    note([...lines, choicesText(pending[0], choices(pending[0]), style)].join("\n"));
  }

  async function turn(input: Input, answers?: Record<string, Answer>) {
    const { agent } = chat;
    const options = { userId, sessionId, answers, signal: stop.signal };
    const reply = await printTurn(agent.streamEvents(input, options), invocation)
      .then((reply) => followSignIns(agent, reply, invocation, stop.signal))
      .finally(ask);
    for (const file of reply?.files ?? []) note(describeFile(file, agent, options));
  }

  async function runCommand(command: string) {
    const session = chat.session(sessionId);
    const { ended } = await startTypedCommand(chat, session, command, stop.signal);
    try {
      printAnswer(await ended);
    } finally {
      if (stop.signal.aborted) await session.interrupt();
      await ask();
    }
  }

  async function open(id?: string) {
    sessionId = chat.session(id).sessionId;
    await ask();
  }

  function quit() {
    leaving = true;
  }

  async function hear(line: string, command?: string) {
    if (isBlank(line)) return;
    try {
      if (isSlash(line)) {
        const shown = await runSlash(line, { chat, session: chat.session(sessionId), style, open, send: turn, quit });
        if (shown) print([shown].flat().join("\n"));
      } else if (pending[0]) await turn([], { [pending[0].id]: answerFrom(line, pending[0], choices(pending[0])) });
      else if (command) await runCommand(command);
      else await turn(isTyped ? await chat.withFiles(line, sessionId, note) : line);
    } catch (error) {
      if (!stop.signal.aborted) note(`belay: ${messageOf(error)}`);
      code = EXIT.failed;
    }
  }

  const prompt = () => isTyped && process.stderr.write("> ");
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
    const { text } = await decodeText(Buffer.from(line, "latin1"));
    await hear(text, isTyped ? typedCommandOf(text) : undefined);
    if (leaving || stop.signal.aborted) break;
    prompt();
  }
  if (stop.signal.aborted) return stop.code();
  return pending.length ? reportSuspended({ pending, sessionId }, invocation) : code;
}
