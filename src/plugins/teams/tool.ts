import { type Context, clip, isRecord, type Tool, type ToolContext } from "../../kit.ts";
import { type Board, claimTask, completeOrRelease, describeBoard, LEAD, putTask } from "./board.ts";
import type { BoardStore, Team } from "./board-store.ts";

const ACTIONS = ["add_member", "send", "add_task", "claim", "complete", "release", "board"] as const;
const MAX_TEXT = 20_000;

interface Args {
  action: (typeof ACTIONS)[number];
  name?: string;
  text?: string;
  id?: string;
  depends_on?: string[];
}

const input = {
  type: "object",
  properties: {
    action: { type: "string", enum: ACTIONS },
    name: { type: "string", maxLength: 64 },
    text: { type: "string", maxLength: MAX_TEXT },
    id: { type: "string", maxLength: 64 },
    depends_on: { type: "array", items: { type: "string" } },
  },
  required: ["action"],
};

const description = `Work with your team. Actions:
add_member(name, text): the lead starts a member on a brief. Its answers reach the lead by themselves.
send(name, text): mail a member or "lead", waking them if idle.
add_task(text, id?, depends_on?): add or change a task on the shared board.
claim(id?): take a task, or the first that is ready. complete(id, text): finish it with its result. release(id): give it back.
board: list members and tasks.`;

export interface Limits {
  declared: string[];
  maxMembers: number;
  maxMessages: number;
}

export function memberName({ parent }: Context): string | undefined {
  return isRecord(parent?.role) && typeof parent.role.member === "string" ? parent.role.member : undefined;
}

export const teamOf = ({ userId, sessionId, parent }: Context): Team => ({
  userId,
  sessionId: parent?.sessionId ?? sessionId,
});

function formatMail(from: string, text: string): { input: string; displayRange: [number, number] } {
  const opening = `<mail from=${JSON.stringify(from)}>\n`;
  const body = text.replace(/<\/(?=mail)/gi, "<\\/");
  return { input: `${opening}${body}\n</mail>`, displayRange: [opening.length, opening.length + body.length] };
}

function requiredArg(args: Args, field: "name" | "text" | "id"): string {
  const value = args[field]?.trim();
  if (!value) throw new Error(`${args.action} needs ${field}`);
  return value;
}

export function teamTool(boards: BoardStore, limits: Limits, exists: (session: Team) => Promise<boolean>): Tool<Args> {
  /**
   * The session of a member or the lead. After a crash, the board may list a member whose session was never created; it
   * does not count.
   */
  async function sessionOf(name: string, ctx: ToolContext): Promise<string | undefined> {
    const team = teamOf(ctx);
    if (name === LEAD) return team.sessionId;
    const sessionId = (await boards.read(team)).members.find((member) => member.name === name)?.sessionId;
    return sessionId && (await exists({ ...team, sessionId })) ? sessionId : undefined;
  }

  async function addMember(name: string, brief: string, ctx: ToolContext): Promise<string> {
    if (ctx.parent) throw new Error("only the lead can add members");
    if (await sessionOf(name, ctx)) throw new Error(`${name} is on the team already; use send`);
    const { sessionId } = ctx.children.start({
      input: formatMail(LEAD, brief).input,
      child: { label: name, role: { member: name } },
    }).delegated;
    return boards.change(teamOf(ctx), undefined, (board) => {
      const others = board.members.filter((member) => member.name !== name);
      if (others.length >= limits.maxMembers) throw new Error(`a team has at most ${limits.maxMembers} members`);
      board.members = [...others, { name, sessionId }];
      return `${name} has started. Its answers will be sent to you; do not poll.`;
    });
  }

  async function send(from: string, to: string, text: string, ctx: ToolContext): Promise<string> {
    if (to === from) throw new Error("you cannot mail yourself");
    const sessionId = await sessionOf(to, ctx);
    if (!sessionId && from === LEAD && limits.declared.includes(to)) return addMember(to, text, ctx);
    const answer = await boards.change(teamOf(ctx), ctx.idempotencyKey, (board) => {
      if (!sessionId)
        throw new Error(
          `${clip(to, 64)} is not on the team, which has: ${[LEAD, ...board.members.map(({ name }) => name)].join(", ")}`,
        );
      if (board.sent >= limits.maxMessages) {
        throw new Error(
          `the team has sent its limit of ${limits.maxMessages} messages since the user last spoke. Finish with what you have`,
        );
      }
      board.sent++;
      return `Sent to ${to}.`;
    });
    const mail = formatMail(from, text);
    ctx.children.steer(sessionId!, mail.input, { from, displayRange: mail.displayRange });
    return answer;
  }

  async function run(args: Args, ctx: ToolContext): Promise<string> {
    const who = memberName(ctx) ?? LEAD;
    const change = (edit: (board: Board) => string) => boards.change(teamOf(ctx), ctx.idempotencyKey, edit);
    switch (args.action) {
      case "add_member":
        return addMember(requiredArg(args, "name"), requiredArg(args, "text"), ctx);
      case "send":
        return send(who, requiredArg(args, "name"), requiredArg(args, "text"), ctx);
      case "add_task":
        return change((board) =>
          putTask(board, { id: args.id || undefined, title: args.text, dependsOn: args.depends_on }),
        );
      case "claim":
        return change((board) => claimTask(board, who, args.id || undefined));
      case "complete":
        return change((board) => completeOrRelease(board, who, requiredArg(args, "id"), args.text ?? ""));
      case "release":
        return change((board) => completeOrRelease(board, who, requiredArg(args, "id"), undefined));
      case "board":
        return describeBoard(await boards.read(teamOf(ctx)));
    }
  }

  // Members inherit the mode and the rules, so the tool itself changes nothing outside the team.
  return { name: "team", description, input, strict: true, effect: "idempotent", readOnly: true, run };
}
