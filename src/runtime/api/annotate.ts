import type { Feedback } from "../../core/agent.ts";
import type { AuthOption } from "../../core/auth.ts";
import { BelayError } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import { expecting, fields, text } from "../../lib/check.ts";
import { isBlank } from "../../lib/text.ts";
import type { Item } from "../../session/inbox.ts";
import { deleteFeedback, saveFeedback } from "../log/feedback-list.ts";
import { findTurnStart } from "../log/plan-rewind.ts";
import { loadControl } from "../log/read.ts";
import { deliver, guardText } from "./enqueue.ts";
import type { AgentScope } from "./scope.ts";
import { assertValid } from "./validate.ts";

// What a user notes on a session, and the model never sees: its title, and ratings of its turns.

const MAX_TITLE = 200;
const MAX_COMMENT = 4000;

const isText = (value: unknown, most: number): value is string => typeof value === "string" && value.length <= most;
const oneLine = (title: string) =>
  title
    .toWellFormed()
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
const checkChanges = fields(
  {
    title: expecting(
      `text of 1 to ${MAX_TITLE} characters`,
      (value) => isText(value, MAX_TITLE) && !isBlank(oneLine(value)),
    ),
  },
  { required: ["title"] },
);
const checkFeedback = fields(
  {
    score: expecting("1 or -1", (value) => value === 1 || value === -1),
    comment: expecting(`text of at most ${MAX_COMMENT} characters`, (value) => isText(value, MAX_COMMENT)),
  },
  { required: ["score"] },
);

const noSessionError = ({ sessionId }: SessionKey) =>
  new BelayError("not_found", `There is no session ${JSON.stringify(sessionId)} for this user.`);

/** Call it inside `inSessionOrder`. */
export async function storeTitle(
  scope: AgentScope,
  key: SessionKey,
  changes: { title: string },
  auth?: AuthOption,
): Promise<void> {
  assertValid(checkChanges, changes, "changes");
  const title = oneLine(await guardText(scope, key, changes.title, auth));
  const item: Item = { id: `title:${scope.runtime.services.world.unique()}`, type: "title", title };
  if (!(await deliver(scope, key, [item], { ifExists: true }))) throw noSessionError(key);
}

/** Call it inside `inSessionOrder`. */
export async function storeFeedback(
  scope: AgentScope,
  key: SessionKey,
  turnId: string,
  given: Feedback,
  auth?: AuthOption,
): Promise<void> {
  assertValid(text, turnId, "turnId");
  assertValid(checkFeedback, given, "feedback");
  const { store, services } = scope.runtime;
  const control = await loadControl(store, key);
  await findTurnStart(store, key, control, turnId);
  const comment = given.comment && (await guardText(scope, key, given.comment, auth));
  const feedback: Feedback = { score: given.score, ...(comment && { comment }) };
  const owner = { userId: key.userId || undefined, tenant: control.tenant, sessionId: key.sessionId };
  // The copy comes first, so that a deletion of the session either removes it or is noticed below.
  await saveFeedback(store, key.agent, { ...owner, turnId, ...feedback });
  const item: Item = { id: `feedback:${services.world.unique()}`, type: "feedback", turnId, feedback };
  if (await deliver(scope, key, [item], { ifExists: true })) return;
  await deleteFeedback(store, key);
  throw noSessionError(key);
}
