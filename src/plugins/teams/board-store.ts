import { type Caller, digest, hasCode, type PluginHost } from "../../kit.ts";
import { type Board, emptyBoard } from "./board.ts";

const MAX_SAVED_ANSWERS = 200;
const MAX_TRIES = 200;

/** A team is identified by its lead's session. */
export type Team = Caller & { sessionId: string };

type StoredBoard = Board & { answers: [key: string, answer: string][] };

/** Keeps boards in the store, where a version check makes each change atomic across processes. */
export interface BoardStore {
  read(team: Team): Promise<Board>;
  /**
   * Applies `edit` and returns its answer. A second change with the same `key`, as after a crash, only returns the
   * first answer.
   */
  change(team: Team, key: string | undefined, edit: (board: Board) => string): Promise<string>;
  remove(team: Team): Promise<void>;
}

export function createBoardStore(host: () => PluginHost): BoardStore {
  const boardFile = ({ userId = "", sessionId }: Team) =>
    [{ agent: host().name, userId, area: "teams" }, digest(JSON.stringify(sessionId), 32)] as const;

  async function load(team: Team): Promise<{ board: StoredBoard; version: string | null }> {
    const file = await host().store.files.get(...boardFile(team));
    if (!file) return { board: { ...emptyBoard(), answers: [] }, version: null };
    return { board: JSON.parse(new TextDecoder().decode(file.data)), version: file.version };
  }

  return {
    read: async (team) => (await load(team)).board,
    remove: (team) => host().store.files.remove(...boardFile(team)),
    async change(team, key, edit) {
      for (let tries = 1; ; tries++) {
        const { board, version } = await load(team);
        const known = board.answers.find(([each]) => each === key);
        if (known) return known[1];
        const answer = edit(board);
        if (key) board.answers = [...board.answers.slice(1 - MAX_SAVED_ANSWERS), [key, answer]];
        try {
          await host().store.files.put(...boardFile(team), new TextEncoder().encode(JSON.stringify(board)), {
            ifVersion: version,
          });
          return answer;
        } catch (error) {
          if (!hasCode(error, "conflict") || tries >= MAX_TRIES) throw error;
        }
      }
    },
  };
}
