import { type Caller, digest, hasCode, type PluginHost } from "../../kit.ts";
import { type Board, emptyBoard } from "./board.ts";

const ANSWERS_KEPT = 200;
const MOST_TRIES = 200;

/** The lead's session. */
export type Team = Caller & { sessionId: string };

type Stored = Board & { answers: [key: string, answer: string][] };

/** Keeps boards in the store, where a version check makes each change atomic across processes. */
export interface Keeper {
  read(team: Team): Promise<Board>;
  /** With a `key`, a change that was made before a crash is not made again, and gives the same answer. */
  change(team: Team, key: string | undefined, edit: (board: Board) => string): Promise<string>;
  remove(team: Team): Promise<void>;
}

export function createKeeper(host: () => PluginHost): Keeper {
  const placeOf = ({ userId = "", sessionId }: Team) =>
    [{ agent: host().name, userId, area: "teams" }, digest(JSON.stringify(sessionId), 32)] as const;

  async function load(team: Team): Promise<{ board: Stored; version: string | null }> {
    const file = await host().store.files.get(...placeOf(team));
    if (!file) return { board: { ...emptyBoard(), answers: [] }, version: null };
    return { board: JSON.parse(new TextDecoder().decode(file.data)), version: file.version };
  }

  return {
    read: async (team) => (await load(team)).board,
    remove: (team) => host().store.files.remove(...placeOf(team)),
    async change(team, key, edit) {
      for (let tries = 1; ; tries++) {
        const { board, version } = await load(team);
        const known = board.answers.find(([each]) => each === key);
        if (known) return known[1];
        const answer = edit(board);
        if (key) board.answers = [...board.answers.slice(1 - ANSWERS_KEPT), [key, answer]];
        try {
          await host().store.files.put(...placeOf(team), new TextEncoder().encode(JSON.stringify(board)), {
            ifVersion: version,
          });
          return answer;
        } catch (error) {
          if (!hasCode(error, "conflict") || tries >= MOST_TRIES) throw error;
        }
      }
    },
  };
}
