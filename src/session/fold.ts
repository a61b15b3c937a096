import { replaceAttachments } from "../core/attachments.ts";
import { type Message, textOf } from "../core/message.ts";
import { addUsage, noUsage } from "../core/usage.ts";
import { clip, head } from "../lib/text.ts";
import { type Control, findOpenCall, type TurnState } from "./control.ts";
import {
  type Entry,
  type Fact,
  type FactOf,
  isProgress,
  type ReplyFact,
  type ResultFact,
  type Stamp,
  type StopFact,
} from "./facts.ts";
import { foldAnswer, foldAsked } from "./fold-requests.ts";
import { foldLearned, foldReport, foldTask } from "./fold-tasks.ts";
import { foldRewound } from "./rewinds.ts";
import { foldFile } from "./shared-files.ts";
import { endSleep, foldStep, workflowStateOf } from "./steps.ts";

const TITLE_LENGTH = 80;
const RUN_ERROR_LENGTH = 10_000;

export function foldEntry(control: Control, entry: Entry): void {
  for (const fact of entry.facts) foldFact(control, fact, entry);
  control.seq = entry.seq;
}

/** Changes `control` in place. It runs no hook and reads no clock, so every process gets the same state. */
export function foldFact(control: Control, fact: Fact, stamp: Stamp): void {
  const turn = control.turn!;
  if (isProgress(fact)) control.attempts = 0;
  switch (fact.type) {
    case "turn":
      control.turn = { ...newTurn(fact, stamp), ...(control.files && { files: control.files }) };
      delete control.files;
      delete control.rewoundSettings;
      if (fact.heritage?.doubts) control.doubts = [...new Set([...control.doubts, ...fact.heritage.doubts])];
      control.tenant = fact.settings.auth?.tenant ?? fact.heritage?.tenant ?? control.tenant;
      if (fact.settings.channel) control.channel = fact.settings.channel;
      // A child keeps the lineage of its first turn.
      if (fact.heritage) control.heritage = { ...fact.heritage, lineage: (control.heritage ?? fact.heritage).lineage };
      break;
    case "resumed":
      Object.assign(turn, { status: "running", direct: !!fact.direct, waiting: false, since: stamp.at });
      if (turn.stop?.status === "failed") turn.wrongOutputs = 0;
      delete turn.stop;
      break;
    case "messages":
      foldMessages(control, fact);
      break;
    case "reference":
      if (turn?.status === "running") delete turn.answered;
      break;
    case "context":
      control.contextFrom = stamp.seq;
      break;
    case "closing":
      turn.closing = fact.reason;
      break;
    case "reply":
      foldReply(control, turn, fact);
      break;
    case "partial":
      turn.text = fact.text;
      control.endsUnfinished = true;
      break;
    case "rewound":
      foldRewound(control, fact, stamp);
      break;
    case "title":
      control.title = fact.title;
      control.isTitleChosen = true;
      break;
    case "feedback":
      control.feedback = { ...control.feedback, [fact.turnId]: fact.feedback };
      break;
    case "started": {
      const call = findOpenCall(turn, fact.callId);
      call.started = fact.effect;
      call.bound = fact.target ?? { name: call.name, args: call.args };
      delete call.mayRepeat;
      break;
    }
    case "result":
      foldResult(control, turn, fact);
      break;
    case "step":
      foldStep(control, fact, stamp);
      break;
    case "callback": {
      const workflow = workflowStateOf(findOpenCall(turn, fact.callId), stamp.seq);
      workflow.callbacks = [...(workflow.callbacks ?? []), { name: fact.name, secret: fact.secret }];
      break;
    }
    case "asked":
      foldAsked(turn, fact);
      break;
    case "answered":
      foldAnswer(control, fact, stamp);
      break;
    case "task":
      foldTask(control, turn, fact, stamp);
      break;
    case "report":
      foldReport(control, fact);
      if (fact.learned) foldLearned(control, fact.learned);
      break;
    case "told":
      for (const task of control.tasks) if (fact.taskIds.includes(task.id)) task.told = true;
      break;
    case "parked":
      turn.waiting = true;
      break;
    case "attempt":
      control.attempts++;
      break;
    case "detached":
      control.tasks = [];
      delete control.heritage;
      break;
    case "values":
      foldValues(control, fact, stamp);
      break;
    case "handoff":
      if (fact.on) control.handedOff = true;
      else delete control.handedOff;
      break;
    case "sources":
      turn.sources = [...(turn.sources ?? []), ...fact.sources];
      break;
    case "file":
      foldFile(control, fact.file);
      break;
    case "usage":
      control.usage = addUsage(control.usage, fact.usage);
      if (fact.ofTurn) turn.usage = addUsage(turn.usage, fact.usage);
      break;
    case "stop":
      foldStop(turn, fact, stamp);
      break;
    case "epoch":
    case "custom":
    case "withdrawn":
      break;
    default:
      throw new Error(`unknown kind of fact ${JSON.stringify((fact satisfies never as Fact).type)}`);
  }
}

function newTurn(fact: FactOf<"turn">, stamp: Stamp): TurnState {
  return {
    id: stamp.turnId,
    status: "running",
    direct: !!fact.direct,
    settings: fact.settings,
    iters: 0,
    usage: noUsage,
    text: "",
    calls: [],
    wrongOutputs: 0,
    waiting: false,
    ranMs: 0,
    since: stamp.at,
    stops: 0,
  };
}

function foldValues(control: Control, { values }: FactOf<"values">, { seq }: Stamp): void {
  const added = Object.keys(values).filter((name) => !Object.hasOwn(control.values, name));
  if (added.length)
    control.valuesSince = { ...control.valuesSince, ...Object.fromEntries(added.map((name) => [name, seq])) };
  control.values = { ...control.values, ...values };
}

function titleOf({ content }: Message): string {
  const text = textOf(replaceAttachments(content, ({ name }) => name));
  return clip(head(text, 400).replace(/\s+/g, " ").trim(), TITLE_LENGTH);
}

function foldMessages(control: Control, { as, messages }: FactOf<"messages">): void {
  delete control.endsUnfinished;
  if (control.userMessages !== undefined) control.userMessages += messages.filter(({ role }) => role === "user").length;
  const first = control.title ? undefined : messages.find((message) => message.role === "user");
  if (first) control.title = titleOf(first);
  if (as === "run" && messages[0]?.role === "assistant") {
    control.turn!.calls = (messages[0].toolCalls ?? []).map((call) => ({ ...call, calledAs: call.name, asks: 0 }));
  }
  if (as !== "steering" || !control.turn) return;
  delete control.turn.answered;
  delete control.turn.output;
}

function foldReply(control: Control, turn: TurnState, fact: ReplyFact): void {
  delete control.endsUnfinished;
  control.usage = addUsage(control.usage, fact.usage);
  turn.usage = addUsage(turn.usage, fact.usage);
  turn.iters++;
  turn.text = fact.message.content;
  turn.calls = (fact.message.toolCalls ?? []).map((call) => ({
    ...call,
    ...fact.targets?.[call.id],
    calledAs: call.name,
    unreadable: fact.unreadable?.[call.id],
    ...(fact.repeats?.includes(call.id) && { isRepeat: true as const }),
    asks: 0,
  }));
  if (turn.calls.length) delete turn.answered;
  else turn.answered = fact.finishReason;
}

function foldResult(control: Control, turn: TurnState, { message, doubt, output, refused }: ResultFact): void {
  const call = findOpenCall(turn, message.toolCallId);
  turn.calls = turn.calls.filter((open) => open !== call);
  turn.waiting = false;
  if (doubt && !control.doubts.includes(doubt)) control.doubts.push(doubt);
  // A background tool's result is the text of its report.
  if (turn.settings.run && control.heritage) turn.text = textOf(message.content);
  if (turn.settings.run && message.isError) {
    const code = refused ? "invalid_input" : "turn_failed";
    turn.runError = { code, message: clip(textOf(message.content), RUN_ERROR_LENGTH) };
  }
  if (output?.accepted) {
    turn.output = { value: output.value };
  } else if (output) {
    turn.wrongOutputs++;
    turn.outputProblems = output.problems;
  }
}

function foldStop(turn: TurnState, fact: StopFact, stamp: Stamp): void {
  endSleep(turn, stamp.at);
  if (turn.status === "running") turn.ranMs += stamp.at - turn.since;
  turn.status = fact.status;
  turn.waiting = fact.status === "suspended";
  turn.stops++;
  turn.stop = fact;
  // `resume` must ask the model again, rather than fail on the same answer.
  if (fact.status === "failed") delete turn.answered;
}
