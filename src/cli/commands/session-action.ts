import type { BelayAgent, Session } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { Invocation } from "../arguments.ts";
import type { AgentConfig } from "../config/load.ts";
import { EXIT, note } from "../output.ts";
import { isStoreMissing, withAgent } from "../with-agent.ts";

// What the actions of `belay sessions` share.

export interface Action {
  /** The least and most words after its name, `--session` counted as one. */
  words: [number, number];
  flags: string[];
  run(words: string[], invocation: Invocation): Promise<number>;
}

export const ofUser = (userId: string | undefined) =>
  userId === undefined ? " without a user; name theirs with --user" : ` for the user "${userId}"`;

export async function requireSession(agent: BelayAgent, sessionId: string, { values }: Invocation): Promise<Session> {
  const session = agent.session({ userId: values.user, sessionId });
  const { seq, queued } = await session.status();
  if (seq || queued || (await session.scheduled()).length) return session;
  throw new BelayError("not_found", `The agent "${agent.name}" has no session "${sessionId}"${ofUser(values.user)}.`);
}

/** What to do about a SQLite file that does not exist. */
export function ifNoStore(policy: "fail" | "note" | "make"): (options: AgentConfig) => Partial<AgentConfig> {
  return (options) => {
    if (policy === "make") return { store: options.store };
    if (!isStoreMissing(options)) return {};
    const message = `There is no store at ${options.store}. If it is elsewhere, give --store or --config.`;
    if (policy === "fail") throw new BelayError("not_found", message);
    note(message);
    return {};
  };
}

/** An action that only reads or writes what is stored. */
export function storeAction(
  policy: Parameters<typeof ifNoStore>[0],
  act: (agent: BelayAgent, words: string[], invocation: Invocation) => Promise<void>,
): Action["run"] {
  return (words, invocation) =>
    withAgent(invocation, "records", (agent) => act(agent, words, invocation).then(() => EXIT.done), ifNoStore(policy));
}
