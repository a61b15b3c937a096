import type { Passage, SessionPassage } from "../../core/indexes.ts";
import { textOf } from "../../core/message.ts";
import { head } from "../../lib/text.ts";
import type { Entry, Fact } from "../../session/facts.ts";
import { messagesOf } from "../../session/transcript.ts";

const INDEXED_CHARS = 100_000;
const PASSAGE_CHARS = 1000;

type Origin = Omit<SessionPassage, "sessionId" | "text">;
type Said = Pick<SessionPassage, "role" | "name" | "tool" | "text">;

/** Cuts a long text into passages, where it can after a space or the end of a sentence. */
function cut(text: string): string[] {
  const pieces: string[] = [];
  for (let rest = head(text, INDEXED_CHARS); rest; ) {
    const most = head(rest, PASSAGE_CHARS);
    const piece = most.length < rest.length ? (most.match(/^.{500,}[\s。！？；，,]/s)?.[0] ?? most) : most;
    if (piece.trim()) pieces.push(piece);
    rest = rest.slice(piece.length);
  }
  return pieces;
}

function saidIn(fact: Fact): Said[] {
  return messagesOf(fact).flatMap((message): Said[] => {
    const { role, name } = message;
    const text = textOf(message.content);
    if (message.role === "tool") return [{ role, name, text, tool: (fact.type === "result" && fact.tool) || name }];
    if (message.role !== "assistant") return [{ role, name, text }];
    const calls = (message.toolCalls ?? []).map((call) => {
      const target = (fact.type === "reply" && fact.targets?.[call.id]) || call;
      const args = Object.values(target.args).map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
      return { role, name, tool: target.name, text: args.join("\n") };
    });
    return [{ role, name, text }, ...calls];
  });
}

/** An entry's messages and tool calls. A speaker's name is the heading, so a search can ask who said something. */
export function passagesIn({ seq, at, turnId, facts }: Entry): Passage[] {
  return facts.flatMap(saidIn).flatMap(({ text, role, name, tool }, index) => {
    const meta = { seq, index, at, turnId, role, ...(name && { name }), ...(tool && { tool }) } satisfies Origin;
    return cut(text).map((piece) => ({ text: piece, heading: role === "tool" ? undefined : name, meta }));
  });
}

export function toSessionPassage(sessionId: string, { text, meta }: Passage): SessionPassage {
  return { sessionId, ...(meta as unknown as Origin), text };
}
