import { useState } from "preact/hooks";
import type { RemoteSession } from "../../../src/client/index.ts";
import type { Turn } from "../session/view.ts";
import { useLoad } from "../ui/hooks.ts";
import { TextDialog } from "./text-dialog.tsx";

/** The user's ratings of turns. A bad rating is stored at once, and then a comment is asked for. */
export function useFeedback(session: RemoteSession, turns: Turn[], run: (work: () => Promise<unknown>) => void) {
  const [given, setGiven] = useState<Record<string, number>>({});
  const [commenting, setCommenting] = useState<string>();
  const stored = useLoad(() => {
    // At least as many messages as the turns that are shown have.
    const last = turns.reduce((sum, { items, steps }) => sum + items.length + steps.length, 0);
    return last ? session.snapshot({ last }) : undefined;
  }, [turns[0]?.id, turns[0]?.from]).value;

  return {
    scoreOf: (id: string) => given[id] ?? stored?.turns.find(({ turnId }) => turnId === id)?.feedback?.score,
    rate: (turnId: string, score: 1 | -1) =>
      run(async () => {
        await session.feedback(turnId, { score });
        setGiven((before) => ({ ...before, [turnId]: score }));
        if (score < 0) setCommenting(turnId);
      }),
    dialog: commenting && (
      <TextDialog
        title="bad"
        label="comment"
        confirm="send"
        rows={3}
        onConfirm={(text) => session.feedback(commenting, { score: -1, comment: text.trim() || undefined })}
        onClose={() => setCommenting(undefined)}
      />
    ),
  };
}
