// Answers to requests, by a button or in words.
import { hasCode } from "../../core/errors.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { answerTo, needsDecision, typedAnswers } from "../../protocols/answers.ts";
import { answerOfChoice } from "../buttons.ts";
import type { ChatItem, MessageItem, Plan } from "../chats.ts";
import { type Person, personOf } from "../people.ts";
import { wordingFor } from "../wording.ts";
import { idsOf, type OpenAsk, openAsks, openForwarded } from "./open-asks.ts";
import type { OpenChat } from "./open-chat.ts";

/** People also say these to the agent, as when it asks "Anything else?". */
const EVERYDAY_WORD = /^(yes|no|同意|不同意)\P{L}*$/iu;

const denies = (answer: Answer) => "decision" in answer && answer.decision === "deny";

/** A turn that a program started has no speaker, so whoever may speak in its chat stands for one. */
function isAsker(person: Person, { ask, speaker }: OpenAsk): boolean {
  return !ask.isForwarded && (speaker === undefined || speaker.id === person.id);
}

/** The session checks the tenant, and that nobody approves their own request. */
const holdsRoleFor = (person: Person, { request }: OpenAsk) => person.roles.some((role) => request.by?.includes(role));

function mayAnswer(person: Person, open: OpenAsk, answer: Answer): boolean {
  return holdsRoleFor(person, open) || (isAsker(person, open) && (!open.request.by || denies(answer)));
}

async function sendPlannedAnswers(chat: OpenChat, person: Person, { answers = [] }: Plan): Promise<void> {
  const { channel, state } = chat;
  const words = wordingFor(state);
  const by = { userId: person.userId, roles: person.roles, tenant: person.tenant };
  for (const { ask, answer } of answers) {
    const port = channel.ports.get(ask.agent);
    if (!port) continue;
    const ids = { ...idsOf(ask), auth: { roles: person.roles, tenant: person.tenant } };
    try {
      await port.respond(ids, ask.requestId, answer, { by });
    } catch (error) {
      if (hasCode(error, "forbidden")) chat.say(words.notYours);
      else if (!hasCode(error, "not_found")) throw error;
      // Before a crash, this same answer may have been the one that closed it.
      else if (!chat.earlierPlan) chat.say(words.notOpen);
      continue;
    }
    if (ask.isForwarded) chat.say(denies(answer) ? words.denied : words.approved);
  }
}

/** Gives the answers that this person may give. If there is none, it says why. */
async function giveAnswers(chat: OpenChat, person: Person, wanted: { open: OpenAsk; answer: Answer }[]): Promise<void> {
  const allowed = wanted.filter(({ open, answer }) => mayAnswer(person, open, answer));
  if (!allowed.length) {
    const roles = wanted[0]?.open.request.by;
    const words = wordingFor(chat.state);
    return chat.say(roles ? words.onlyRole(roles) : words.onlyAsker);
  }
  const plan = { answers: allowed.map(({ open, answer }) => ({ ask: open.ask, answer })) };
  await chat.savePlan(plan);
  await sendPlannedAnswers(chat, person, plan);
}

/** Answers the ask that has this code, if it is open and `read` finds an answer to it. */
async function answerByCode(
  chat: OpenChat,
  person: Person,
  code: string,
  read: (request: InputRequest) => Answer | undefined,
): Promise<void> {
  const { asks, forwarded = [] } = chat.state;
  const isNamed = (ask: { code: string }) => ask.code === code;
  const [open] = [
    ...(await openAsks(chat, asks.filter(isNamed))),
    ...(await openForwarded(chat, person, forwarded.filter(isNamed))),
  ];
  const answer = open && read(open.request);
  if (answer) await giveAnswers(chat, person, [{ open, answer }]);
  else chat.say(wordingFor(chat.state).notOpen);
}

export async function handlePress(chat: OpenChat, item: Extract<ChatItem, { type: "press" }>): Promise<void> {
  const person = personOf(chat.channel, item.sender);
  // A message can be forwarded with its buttons, and a client can make up a button's value.
  if ((chat.state.owner?.personId ?? person.id) !== person.id) return;
  if (chat.earlierPlan) return sendPlannedAnswers(chat, person, chat.earlierPlan);
  await answerByCode(chat, person, item.code, (request) => answerOfChoice(request, item.choice));
}

/** The answers that a text gives to the person's own requests, as in chat completions. */
function ownAnswers(own: OpenAsk[], text: string): { open: OpenAsk; answer: Answer }[] {
  const requests = own.map(({ request }) => request);
  const answers = new Map(Object.entries((text && typedAnswers(requests, text)) || {}));
  return own.flatMap((open) => {
    const answer = answers.get(open.request.id);
    return answer ? { open, answer } : [];
  });
}

/** Whether an everyday word is meant for this request. While a request waits in the background, the talk goes on. */
function isCurrentRequest(person: Person, open: OpenAsk): boolean {
  if (open.blocks) return true;
  const mayApprove = open.request.by ? holdsRoleFor(person, open) && !isAsker(person, open) : isAsker(person, open);
  return mayApprove && !open.ask.isStale;
}

/** A bare word decides another person's request only if it cannot mean anything else. */
async function decideForOthers(chat: OpenChat, person: Person, others: OpenAsk[], word: string): Promise<boolean> {
  const decidable = others.filter((open) => holdsRoleFor(person, open));
  const [open = others[0], ...more] = decidable;
  if (!open) return false;
  const isUnclear = more.length > 0 || (open.ask.isForwarded && open.ask.isStale);
  if (!isUnclear) await giveAnswers(chat, person, [{ open, answer: answerTo(open.request, word)! }]);
  else chat.say(wordingFor(chat.state).whichRequest(decidable.map(({ ask }) => ask.code)));
  return true;
}

/** Returns `false` if the message is no answer. */
export async function answerInWords(chat: OpenChat, person: Person, item: MessageItem): Promise<boolean> {
  const { decision } = item;
  if (chat.earlierPlan) {
    await sendPlannedAnswers(chat, person, chat.earlierPlan);
    return true;
  }
  if (item.message.files?.length) return false;
  if (decision?.code) {
    await answerByCode(chat, person, decision.code, (request) =>
      needsDecision(request) ? answerTo(request, decision.word) : undefined,
    );
    return true;
  }
  const open = await openAsks(chat, chat.state.asks);
  if (decision) open.push(...(await openForwarded(chat, person, chat.state.forwarded ?? [])));
  const isMeant = (each: OpenAsk) =>
    !EVERYDAY_WORD.test(decision?.word ?? "") || each.request.kind === "question" || isCurrentRequest(person, each);
  const own = item.mayOnlyAnswer ? [] : open.filter((each) => isAsker(person, each));
  const others = open.filter((each) => !own.includes(each) && needsDecision(each.request));
  const wanted = ownAnswers(own.filter(isMeant), decision?.word ?? item.text);
  if (!wanted.length) {
    return decision !== undefined && others.some(isMeant) && decideForOthers(chat, person, others, decision.word);
  }
  await giveAnswers(chat, person, wanted);
  return true;
}
