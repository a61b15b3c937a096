// What users and managers do, through whichever node `send(door, ...args)` reaches.
import { sleep } from "../durability/cluster.ts";
import { MANAGERS, rolesOf, TENANTS, USERS } from "./desk.mjs";
import { opsIn } from "./outside.ts";

const INNER_KINDS = ["book", "refund", "crm"];
const KINDS = [...INNER_KINDS, "refund_later", "ship", "ship", "delegate", "remind"];
/** The node or its store failed, so the caller tries another. */
const TRY_AGAIN = ["killed", "closed", "store_unavailable", "store_error", "outcome_unknown"];

const actor = (userId) => ({ userId, roles: rolesOf(userId), tenant: TENANTS[userId] });
const idsOf = (userId, sessionId) => ({ userId, sessionId, auth: { tenant: TENANTS[userId] } });
const managerOf = (userId) => MANAGERS[TENANTS[userId]];

export function createPeople({ random, pick }, outside, { send, scripts }) {
  const { auditor } = outside;
  const record = {
    /** The orders that a node has accepted. */
    orders: [],
    /** The approvals that the right person gave, whether or not they heard back. */
    approvals: new Map(),
    erased: [],
    /** What a node did or said that it should not have. */
    surprises: [],
  };
  const present = new Set(USERS);
  const underWay = new Map();
  let serial = 0;
  /** A run favours a few of each, so that rare sequences of them happen too. */
  const withFavourites = (list) => [
    ...list,
    ...[pick(list), pick(list)].flatMap((each) => list.map(() => each).slice(list.length / 2)),
  ];
  const [kinds, users] = [withFavourites(KINDS), withFavourites(USERS)];

  async function ask(...request) {
    for (;;) {
      try {
        return await send(...request);
      } catch (error) {
        if (!TRY_AGAIN.includes(error.code)) throw error;
        await sleep(20);
      }
    }
  }

  const allowing =
    (...codes) =>
    (error) => {
      if (!codes.includes(error.code)) throw error;
    };
  const unlessOverQuota = (userId) =>
    allowing(outside.quota[userId] || outside.quota[TENANTS[userId]] ? "quota_exceeded" : "");
  const chat = (id, from, rest) =>
    ask("chat", { id, chat: { id: from, isGroup: false }, sender: { id: from }, ...rest });
  const newOrder = (userId) =>
    `Order ${userId}-${++serial} ${scripts && random() < 0.15 ? "script" : pick(kinds)} ${pick(INNER_KINDS)}`;
  const sessionsOf = async (userId) => (await auditor.sessions({ userId })).map(({ sessionId }) => sessionId);

  function submit(userId, sessionId, text, options = {}) {
    return ask("session", idsOf(userId, sessionId), "submit", text, { requestId: `r${++serial}`, ...options }).then(
      ({ turnId }) => record.orders.push({ userId, sessionId, text, turnId }),
      unlessOverQuota(userId),
    );
  }

  /** A person who can see the outside runs no write again that has happened. */
  function decide(request) {
    const op = opsIn(JSON.stringify(request.args))[0];
    if (request.kind === "uncertain" && outside.timesRun(op)) return { result: `Did ${op}.` };
    return random() < 0.15 ? { decision: "deny" } : { decision: "approve" };
  }

  async function answer(userId, sessionId, request) {
    const respond = (given, by) =>
      ask("session", { userId, sessionId }, "respond", request.id, given, { by: actor(by) });
    if (request.kind === "authorization") {
      // A link whose node died stays claimed for half a minute, and this person does not wait.
      return ask("signIn", outside.consent(userId, request.args.url)).catch((error) => {
        allowing("not_found")(error);
        return respond({ decision: "deny" }, userId);
      });
    }
    if (request.by && random() < 0.3) {
      const stranger = pick(Object.keys(TENANTS).filter((each) => each !== managerOf(userId)));
      const report = () => record.surprises.push(`${stranger} approved a request of ${userId}.`);
      await respond({ decision: "approve" }, stranger).then(report, allowing("forbidden"));
    }
    const [given, by] = [decide(request), request.by ? managerOf(userId) : userId];
    const args = JSON.stringify(request.args);
    const shown = outside.shown.findLast(({ to, text, buttons }) => to === by && buttons && text.includes(args));
    // A manager knows of a request only from the chat, so one that is never sent there keeps the run from ending.
    if (request.by && !shown) return;
    if (given.decision === "approve") record.approvals.set(`${userId} ${sessionId} ${request.id}`, request);
    if (!shown || given.result || random() < 0.3) return respond(given, by);
    return chat(`m${++serial}`, by, { button: shown.buttons[given.decision === "approve" ? 0 : 1].value });
  }

  async function answerAll(userId) {
    for (const { sessionId } of await auditor.sessions({ userId, waiting: true })) {
      for (const request of await auditor.session({ userId, sessionId }).pending()) {
        await answer(userId, sessionId, request).catch(allowing("not_found"));
      }
    }
  }

  const actions = {
    // All users have the same session id.
    submit: (userId) => submit(userId, "main", newOrder(userId)),
    schedule: (userId) => submit(userId, "main", newOrder(userId), { at: Date.now() + Math.ceil(random() * 2000) }),
    async write(userId) {
      const [text, id] = [newOrder(userId), `m${serial}`];
      await chat(id, userId, { text });
      record.orders.push({ userId, text });
      if (random() < 0.3) await chat(id, userId, { text });
    },
    command: (userId) => chat(`m${++serial}`, userId, { text: pick(["/new", "/stop"]) }),
    interrupt: (userId) => ask("session", idsOf(userId, "main"), "interrupt"),
    answer: answerAll,
    /** Takes back a turn, and sends its order again. */
    async regenerate(userId) {
      const sessionId = pick(await sessionsOf(userId));
      if (!sessionId) return;
      const { turns, messages } = await auditor.session({ userId, sessionId }).snapshot();
      const turn = pick(turns.slice(-2));
      if (!turn) return;
      const rewound = await ask("session", idsOf(userId, sessionId), "rewind", { beforeTurn: turn.turnId }).catch(
        allowing("conflict", "not_found"),
      );
      const text = messages[turn.from]?.content;
      if (rewound && /^Order/.test(text)) await submit(userId, sessionId, text);
    },
    async compact(userId) {
      const sessionId = pick(await sessionsOf(userId));
      if (!sessionId) return;
      await ask("session", idsOf(userId, sessionId), "compact").catch(allowing("conflict", "quota_exceeded"));
    },
    async lookAtApprovals(userId) {
      const manager = managerOf(userId);
      for (const { userId: asker } of await ask("agent", "approvals", actor(manager))) {
        if (managerOf(asker) !== manager) record.surprises.push(`${manager} sees a request of ${asker}.`);
      }
    },
    revoke: async () => outside.revokeTokens(),
  };
  const names = withFavourites([
    ...Object.keys(actions),
    "submit",
    "write",
    "write",
    "regenerate",
    ...Array(5).fill("answer"),
  ]);

  function begin(userId, name, work) {
    const done = work
      .catch((error) => record.surprises.push(`${name}: ${error.code} ${error.stack}`))
      .finally(() => underWay.delete(done));
    underWay.set(done, { userId, name });
  }

  /** The user sends nothing more, but their turns, timers and messages are still on their way. */
  async function erase(userId) {
    present.delete(userId);
    await Promise.all([...underWay].flatMap(([done, action]) => (action.userId === userId ? done : [])));
    await ask("agent", "eraseUser", userId);
    record.erased.push(userId);
  }

  return {
    ...record,
    act() {
      const [userId, name] = [pick(users.filter((each) => present.has(each))), pick(names)];
      begin(userId, name, actions[name](userId));
    },
    /** Erases a user who has no quota, since an erasure would give them a new one. */
    leave: () => begin("", "erase", erase(pick(users.filter((each) => !outside.quota[each])))),
    answerAll: () => Promise.all([...present].map(answerAll)),
    underWay: () => [...underWay.values()],
  };
}
