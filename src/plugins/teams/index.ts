import { type Check, check, type Plugin, type PluginHost } from "../../kit.ts";
import { describeBoard, LEAD } from "./board.ts";
import { createBoardStore, type Team } from "./board-store.ts";
import { memberName, teamOf, teamTool } from "./tool.ts";

export interface TeamsSettings {
  /** Members that the lead is told of, by name. It may add others. */
  members?: Record<string, { description: string; instructions?: string }>;
  /** Default 8. */
  maxMembers?: number;
  /** The most mail within a team between two messages from the user. Default 50. */
  maxMessages?: number;
}

const member = check.object({ description: check.string, instructions: check.string }, { required: ["description"] });
const notLead = check.custom(`members other than "${LEAD}"`, (value) => !Object.hasOwn(Object(value), LEAD));

export const teamsSettings: Check = check.object({
  members: (value, path) => [...check.record(member)(value, path), ...notLead(value, path)],
  maxMembers: check.integer(1, 100),
  maxMessages: check.integer(1),
});

/**
 * A lead and named members, each a child session, with a shared task board and mailboxes.
 *
 * @example
 * const plugins = [teams({ maxMembers: 4 })];
 */
export function teams(settings: TeamsSettings = {}): Plugin {
  check.settings("teams", settings, teamsSettings);
  const { members = {}, maxMembers = 8, maxMessages = 50 } = settings;
  let host: PluginHost;
  const boards = createBoardStore(() => host);
  const declared = new Map(Object.entries(members));
  async function sessionExists({ userId = "", sessionId }: Team): Promise<boolean> {
    return (await host.store.get({ agent: host.name, userId, sessionId })) !== undefined;
  }
  const tool = teamTool(boards, { declared: [...declared.keys()], maxMembers, maxMessages }, sessionExists);
  const roster = [...declared].map(([name, { description }]) => `- ${name}: ${description}`);
  const leadPrompt = roster.length ? `You lead a team. A send to one of these starts them:\n${roster.join("\n")}` : "";

  return {
    name: "teams",
    start(started) {
      host = started;
    },
    prepare(ctx) {
      const name = memberName(ctx);
      if (ctx.parent && name === undefined) return undefined;
      const prompt =
        name === undefined
          ? leadPrompt
          : `You are ${name}, a member of a team. Your last message of each turn goes to the lead.`;
      return {
        tools: [tool],
        instructions: name === undefined ? undefined : declared.get(name)?.instructions,
        sections: prompt ? [{ source: "teams", text: prompt, requires: tool.name }] : [],
      };
    },
    middleware: [
      {
        passesInput: true,
        async onAgent(input, ctx, next) {
          // Mail and children's results start turns too, and must not reset the mail count.
          const isFromPerson = !ctx.parent && !ctx.origin && !(Array.isArray(input) && input.length === 0);
          if (isFromPerson && (await boards.read(teamOf(ctx))).sent) {
            await boards.change(teamOf(ctx), undefined, (board) => {
              board.sent = 0;
              return "";
            });
          }
          return next(input);
        },
      },
    ],
    async afterCompaction(ctx) {
      if (ctx.parent && memberName(ctx) === undefined) return undefined;
      const board = await boards.read(teamOf(ctx));
      return board.members.length || board.tasks.length ? describeBoard(board) : undefined;
    },
    eraseSession: boards.remove,
  };
}
