import { channel } from "node:diagnostics_channel";

/** The time from when a turn's input was stored until the turn started in this process. */
export interface TurnWait {
  agent: string;
  ms: number;
}

const waits = channel("belay:turn-wait");

export const reportTurnWait = (wait: TurnWait): void => waits.publish(wait);

/** Reports the waits of every agent in the process. Returns a function that stops it. */
export function onTurnWait(listener: (wait: TurnWait) => void): () => void {
  const receive = (wait: unknown) => listener(wait as TurnWait);
  waits.subscribe(receive);
  return () => void waits.unsubscribe(receive);
}
