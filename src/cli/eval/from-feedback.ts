import { writeFile } from "node:fs/promises";
import { adminOf, type FeedbackRecord } from "../../core/admin.ts";
import type { BelayAgent } from "../../core/agent.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import { textOf } from "../../core/message.ts";
import { head, isBlank } from "../../lib/text.ts";
import type { Invocation } from "../arguments.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { oneLine } from "../terminal-text.ts";
import { withAgent } from "../with-agent.ts";

const MAX_CASES = 200;
const MAX_TURNS = 10;
const QUOTED_CHARS = 200;

const HEADER = `# Drafted from the turns that users marked down. It holds their words, so read it before you share it.
# Each expect only rules out the answer that was given. Replace it with what a good answer has.
cases:
`;

/** The inputs up to the rated turn, and its answer. It reads the events, since that turn has often been rewound since. */
async function ratedExchange(agent: BelayAgent, { userId, sessionId, turnId }: FeedbackRecord) {
  const turns: { turnId: string; input: string }[] = [];
  let answer = "";
  for await (const event of agent.session({ userId, sessionId }).events({ follow: false })) {
    if (event.type === "agent_result" && event.turnId === turnId) answer = event.reply.text;
    const isNewTurn = event.type === "agent_start" && event.turnId !== turns.at(-1)?.turnId;
    if ((isNewTurn || event.type === "rewound") && turns.at(-1)?.turnId === turnId) break;
    if (event.type === "rewound") turns.splice(turns.findIndex((turn) => turn.turnId === event.beforeTurn));
    if (!isNewTurn) continue;
    const said = (event.input ?? []).filter(({ role }) => role === "user").map(({ content }) => textOf(content));
    turns.push({ turnId: event.turnId, input: said.join("\n") });
  }
  // If the rated turn had no words, such as a picture alone, an earlier input must not take its place.
  const inputs = isBlank(turns.at(-1)?.input ?? "")
    ? []
    : turns.map(({ input }) => input).filter((input) => !isBlank(input));
  return { inputs: inputs.slice(-MAX_TURNS), answer: answer.trim() };
}

/** One item of `cases`, as YAML. `undefined` if the user said nothing in text. */
async function draftCase(agent: BelayAgent, record: FeedbackRecord, name: string): Promise<string | undefined> {
  const { inputs, answer } = await ratedExchange(agent, record);
  const input = inputs.pop();
  if (input === undefined) return undefined;
  const last = { input, expect: answer ? { notText: head(answer, QUOTED_CHARS) } : { matches: "\\S" } };
  const turns = inputs.length ? { turns: [...inputs.map((earlier) => ({ input: earlier })), last] } : last;
  const { stringify } = await import("yaml");
  const comment = record.comment ? `# The user said: ${oneLine(record.comment, record.comment.length * 2)}\n` : "";
  return comment + stringify([{ name, tags: "feedback", ...turns }]);
}

async function draftCases(agent: BelayAgent): Promise<string[]> {
  const admin = adminOf(agent);
  if (!admin) throw new BelayError("invalid_config", "--from-feedback needs a built-in store, or one with an audit.");
  const drafts: string[] = [];
  const records = await admin.feedback({ score: -1, limit: MAX_CASES });
  if (records.length === MAX_CASES) note(`Only the newest ${MAX_CASES} ratings are read.`);
  for (const [index, record] of records.entries()) {
    // A fork has its origin's turn ids, and two cases cannot share a name.
    const isTaken = records.findIndex(({ turnId }) => turnId === record.turnId) < index;
    const draft = await draftCase(agent, record, isTaken ? `${record.turnId}-${index + 1}` : record.turnId);
    if (draft) drafts.push(draft);
  }
  return drafts;
}

/** `belay eval --from-feedback`. It prints a cases file, or writes one that does not exist yet. */
export async function casesFromFeedback(invocation: Invocation): Promise<number> {
  const [path, ...others] = invocation.words;
  if (others.length) throw new UsageError("Name at most one file to write: belay eval --from-feedback cases.yaml.");
  const drafts = await withAgent(invocation, "records", draftCases);
  if (!drafts.length) {
    note("No turn has been marked down. If the store is elsewhere, give --store or --config.");
    return EXIT.done;
  }
  const text = HEADER + drafts.join("");
  if (path === undefined) print(text.trimEnd());
  else {
    await writeFile(path, text, { flag: "wx" }).catch((error) => {
      throw new UsageError(`Cannot write ${path}: ${messageOf(error)}. Name a new file.`);
    });
  }
  note(`Drafted ${drafts.length} ${drafts.length === 1 ? "case" : "cases"}.`);
  return EXIT.done;
}
