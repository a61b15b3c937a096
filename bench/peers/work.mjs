export { lookup } from "../kit/lookup.mjs";

export const INSTRUCTIONS = "You are a shipping assistant.";
export const INPUT = "Where is MSC AURORA?";

// Out of reach, so that no contender stops early or summarises.
export const MAX_STEPS = 1000;
export const CONTEXT_WINDOW = 10_000_000;

/** The write of the trials. The ledger is in the runner, so it counts what happened whatever the contender stored. */
export async function pay({ bill }) {
  return (await fetch(`${process.env.LEDGER_URL}/${bill}`, { method: "POST" })).text();
}
