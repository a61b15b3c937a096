import { existsSync } from "node:fs";
import { emitKeypressEvents, type Key } from "node:readline";
import type { BelayAgent } from "../../core/agent.ts";
import { typedTextOf } from "../../core/attachments.ts";
import { messageOf } from "../../core/errors.ts";
import type { Answer } from "../../core/permissions.ts";
import { isBlank } from "../../lib/text.ts";
import { describeFile } from "../attachments.ts";
import { oneLine, stripControls } from "../terminal-text.ts";
import type { Chat } from "./chat.ts";
import { completionOf, createCompleter } from "./completion.ts";
import { createConversation } from "./conversation.ts";
import { createEditor } from "./editor.ts";
import { createFeed } from "./feed.ts";
import { ANSWERS, choicesText, type Typed } from "./requests.ts";
import { createScreen } from "./screen.ts";
import { isSlash, runSlash, SLASHES } from "./slash.ts";
import { createStyle, foldLines, hangingIndent, truncate, wrap } from "./style.ts";
import { typedCommandOf, withTypedCommands } from "./typed-command.ts";

/** Alt-Enter, and Shift-Enter in the terminals that tell it from Enter. */
const NEW_LINE_KEYS = ["\x1b\r", "\x1b\n", "\x1b[13;2u"];
const MAX_SUGGESTIONS = 5;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** What the person typed in their last few sessions, newest first. */
async function pastMessages(agent: BelayAgent, userId: string | undefined): Promise<string[]> {
  const recent = await agent.sessions({ userId, limit: 5 });
  const transcripts = await Promise.all(
    recent.map(({ sessionId }) => agent.session({ userId, sessionId }).transcript()),
  );
  const typed = transcripts.flatMap((messages) =>
    withTypedCommands(messages)
      .filter(({ role }) => role === "user")
      .reverse(),
  );
  return [...new Set(typed.map(({ content }) => typedTextOf(content).trimEnd()))].slice(0, 200);
}

/** Where the agent works, and where its commands run. */
function placeText({ options: { project, sandbox } }: Chat): string | undefined {
  if (typeof project === "string") return `${project} · commands run ${sandbox ? "in a sandbox" : "on this machine"}`;
  return !project && existsSync(".git") ? "To work on this repository, start with --project ." : undefined;
}

/** Runs until the person leaves, and gives the session that they were in. */
export async function chatInTerminal(parts: {
  chat: Chat;
  sessionId: string | undefined;
  opening: string;
  /** Sends warnings here while the screen is in use. */
  redirectWarnings(show: (text: string) => void): void;
}): Promise<string | undefined> {
  const { chat } = parts;
  const { agent, userId } = chat;
  const { stdin, stdout } = process;
  const style = createStyle(!process.env.NO_COLOR);
  const screen = createScreen(stdout);
  const feed = createFeed(
    style,
    screen.width,
    (file) => describeFile(file, agent, { userId, sessionId: file.sessionId }),
    chat.plugins.detailsOf,
  );
  const editor = createEditor(await pastMessages(agent, userId));
  const conversation = createConversation({ chat, feed, style, width: screen.width, changed });
  const completer = createCompleter(Object.keys(SLASHES), () => chat.files(conversation.session.sessionId), changed);
  /** Reading a message's files takes a moment, and the next message must not overtake it. */
  let sending: Promise<unknown> = Promise.resolve();
  let frame: NodeJS.Timeout | undefined;
  let pasted: string | undefined;
  let typing: Typed | undefined;
  let hint: string | undefined;
  let commandSince: number | undefined;
  let over = false;
  let quit = () => {};
  const left = new Promise<void>((resolve) => {
    quit = resolve;
  });

  function changed() {
    if (!over) frame ??= setTimeout(draw, 16);
  }

  /** How typed text is used. If a request arrives while a message is being typed, its letters do not answer the request. */
  function typedAnswer(): Typed | undefined {
    if (!conversation.asking) return undefined;
    const { choices, typed } = ANSWERS[conversation.asking.kind];
    return typing ?? (editor.text() || !choices.length ? typed : undefined);
  }

  function status(): string[] {
    const { asking, busySince, unread } = conversation;
    const since = busySince ?? commandSince;
    const typed = typedAnswer();
    if (typed) return [style.yellow(`${typed.ask}, then Enter. Esc goes back.`)];
    if (asking) return wrap(choicesText(asking, conversation.choices, style), screen.width());
    if (since === undefined) return [];
    const mark = style.cyan(SPINNER[Math.floor(Date.now() / 100) % SPINNER.length]!);
    const seconds = style.dim(`${Math.floor((Date.now() - since) / 1000)}s`);
    return [
      ...feed.activities().map((activity) => `${mark} ${seconds} ${activity}`),
      ...unread.map((text) => style.dim(`  ↳ ${oneLine(text, 200)}`)),
    ].map((line) => truncate(line, screen.width()));
  }

  function footer(): string[] {
    if (hint) return [hint];
    const { typed, choices } = completer.suggest(editor.beforeCursor());
    if (choices.length && typed.startsWith("/")) return [choices.join("  ")];
    if (choices.length) return choices.slice(0, Math.min(MAX_SUGGESTIONS, Math.floor(screen.height() / 4)));
    if (conversation.asking) return [""];
    if (conversation.busySince !== undefined) return ["Type to steer · Ctrl-C to interrupt"];
    if (typedCommandOf(editor.text())) return ["Enter runs this as a command"];
    const mode = chat.options.permissions?.mode ?? "default";
    return [mode === "default" ? "" : `${mode} mode`];
  }

  function draw() {
    clearTimeout(frame);
    frame = undefined;
    const { rows, row, column } = editor.layout(screen.width() - 2);
    const most = Math.max(1, Math.floor(screen.height() / 2) - 1);
    const first = Math.max(0, row + 1 - most);
    const input = hangingIndent(style.cyan("› "), rows).slice(first, first + most);
    const settled = feed.take();
    const below = footer().map((line) => style.dim(truncate(`  ${line}`, screen.width())));
    const live = [...feed.draft(screen.height()), "", ...status(), ...input, ...below];
    const up = first + input.length - row - 1 + below.length;
    screen.draw({ settled, live, cursor: { up, column: column + 2 } });
    if ((conversation.busySince ?? commandSince) !== undefined) frame = setTimeout(draw, 80);
  }

  function show(text: string, paint = (line: string) => line) {
    const fitted = (line: string) => (truncate(line, screen.width()) === line ? [line] : wrap(line, screen.width()));
    feed.say("");
    for (const line of stripControls(text).split("\n").flatMap(fitted)) feed.say(paint(line));
    changed();
  }

  const attempt = (work: Promise<unknown>) => work.catch((error) => show(messageOf(error), style.red)).then(changed);

  function answer(given: Answer, shown: string) {
    typing = undefined;
    feed.say(style.dim(truncate(`  → ${oneLine(shown, 200)}`, screen.width())));
    void attempt(conversation.answer(given));
  }

  async function command(text: string) {
    show(`› ${text}`, style.dim);
    commandSince = Date.now();
    try {
      const { session, open, send } = conversation;
      const shown = await runSlash(text, { chat, session, style, open, send, clearScreen, quit });
      if (typeof shown === "string") show(shown);
      else if (shown) for (const line of ["", ...foldLines(shown, screen.width())]) feed.say(line);
      if (shown) conversation.repeatRequest();
    } finally {
      commandSince = undefined;
    }
  }

  /** Leaves only what is final on the screen. */
  function eraseLiveLines() {
    screen.draw({ settled: feed.take(), live: [""], cursor: { up: 0, column: 0 } });
  }

  function clearScreen() {
    eraseLiveLines();
    stdout.write("\x1b[H\x1b[2J");
  }

  function send(text: string) {
    const warn = (warning: string) => show(warning, style.yellow);
    const deliver = async () => conversation.send(await chat.withFiles(text, conversation.session.sessionId, warn));
    sending = attempt(sending.then(deliver));
  }

  function runCommand(typed: string) {
    feed.showInput([{ role: "user", content: `!${typed}` }]);
    void attempt(conversation.run(typed));
  }

  function expand() {
    if (feed.expand()) conversation.repeatRequest();
  }

  function enter() {
    if (isBlank(editor.text())) return;
    if (editor.text().endsWith("\\")) {
      editor.press(undefined, { name: "end" });
      editor.press(undefined, { name: "backspace" });
      return editor.insert("\n");
    }
    const typed = typedAnswer();
    const text = editor.take();
    const shellCommand = typedCommandOf(text);
    if (isSlash(text)) void attempt(command(text));
    else if (typed) answer(typed.answer(text), text);
    else if (shellCommand) runCommand(shellCommand);
    else send(text);
  }

  function interrupt(): boolean {
    if (!conversation.asking && conversation.busySince === undefined) return false;
    typing = undefined;
    void attempt(conversation.session.interrupt());
    return true;
  }

  function goBack() {
    if (!conversation.asking) return void interrupt();
    if (!typing && !editor.text()) return answer({ decision: "deny" }, "no");
    typing = undefined;
    editor.clear();
  }

  function controlC(again: boolean) {
    if (again) return quit();
    if (!interrupt() && editor.text()) return editor.clear();
    hint = "Press Ctrl-C again to leave.";
    setTimeout(() => {
      hint = undefined;
      changed();
    }, 2000);
  }

  function choose(typed: string | undefined) {
    // Full-width letters, from a Chinese input method, count too.
    const pressed = typed?.normalize("NFKC").toLowerCase();
    const choice = conversation.choices.find(({ key }) => key === pressed);
    if (!choice) return;
    if ("ask" in choice.gives) typing = choice.gives;
    else answer(choice.gives, choice.label);
  }

  function press(typed: string | undefined, key: Key) {
    if (key.name === "paste-start") pasted = "";
    else if (key.name === "paste-end") {
      editor.insert(pasted ?? "");
      pasted = undefined;
    } else if (pasted !== undefined) pasted += key.sequence;
    else pressKey(typed, key);
    if (pasted !== undefined) return;
    // Sooner than the spinner's next frame.
    clearTimeout(frame);
    frame = setTimeout(draw, 0);
  }

  function pressKey(typed: string | undefined, key: Key) {
    const control = key.ctrl ? key.name : undefined;
    const warned = hint !== undefined;
    hint = undefined;
    if (control === "c") controlC(warned);
    else if (control === "d" && !editor.text()) quit();
    else if (control === "z") suspend();
    else if (control === "l") clearScreen();
    else if (control === "o") expand();
    else if (key.name === "escape") goBack();
    else if (conversation.asking && !typedAnswer() && typed !== "/") choose(typed);
    else if (NEW_LINE_KEYS.includes(key.sequence!)) editor.insert("\n");
    // Enter pressed before the terminal became raw arrives as a line feed.
    else if (key.name === "return" || key.name === "enter") enter();
    else if (key.name === "tab") void attempt(complete());
    else editor.press(typed, key);
  }

  async function complete() {
    const text = editor.beforeCursor();
    if (!completer.suggest(text).choices.length) await completer.ready();
    if (editor.beforeCursor() !== text) return;
    const completions = completer.suggest(text);
    const completed = completionOf(completions);
    if (completed) editor.replace(completions.typed, completed);
  }

  function setRaw(on: boolean) {
    stdin.setRawMode(on);
    // Bracketed paste: the terminal marks pasted text, so its newlines send nothing and its letters approve nothing.
    stdout.write(on ? "\x1b[?2004h" : "\x1b[?2004l");
  }

  function release() {
    eraseLiveLines();
    setRaw(false);
  }

  function suspend() {
    if (process.platform === "win32") return;
    release();
    process.kill(0, "SIGTSTP");
    setRaw(true);
  }

  parts.redirectWarnings((text) => show(text, style.yellow));
  const { model } = await agent.inspect({ userId }).catch(() => ({ model: "" }));
  feed.say(`${style.bold(stripControls(agent.name))} ${style.dim(stripControls(`· ${model} · /help for commands`))}`);
  const place = placeText(chat);
  if (place) feed.say(style.dim(oneLine(place, 400)));
  await conversation.open(parts.sessionId);

  emitKeypressEvents(stdin);
  setRaw(true);
  process.once("exit", release).once("SIGTERM", quit).once("SIGHUP", quit).once("SIGINT", quit);
  // The question about trust leaves it paused.
  stdin.on("keypress", press).on("end", quit).on("error", quit).resume();
  stdout.on("resize", changed);
  if (parts.opening) send(parts.opening);
  draw();

  await left;
  stdin.off("keypress", press).pause();
  await attempt(conversation.close());
  process.off("exit", release);
  over = true;
  clearTimeout(frame);
  release();
  return (await conversation.session.status()).seq ? conversation.session.sessionId : undefined;
}
