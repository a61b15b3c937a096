// Providers accept tool names of at most 64 letters, digits, `_` and `-`. The names made here are in stored logs and in
// users' permission rules, so each function must keep its results.
import { digest } from "./digest.ts";

const MAX_LENGTH = 64;

const replaceEach = (name: string) => name.replace(/[^\w-]/g, "_");
const replaceRuns = (name: string) => name.replace(/[^\w-]+/g, "_").slice(0, MAX_LENGTH);

/** For a call's name, whatever a model or a client made up. */
export const safeToolName = (name: string): string => replaceEach(name).slice(0, MAX_LENGTH) || "unnamed";

/** For an agent that is served over MCP or called over A2A. */
export function toolNameFor(agentName: string): string {
  const name = replaceRuns(agentName);
  return /[a-z\d]/i.test(name) ? name : "agent";
}

/** For an agent used as another's tool. Names that are not ASCII become a digest, so that two of them still differ. */
export function uniqueToolNameFor(agentName: string): string {
  return /^[\x20-\x7e]+$/.test(agentName) ? replaceRuns(agentName) : `agent_${digest(agentName, 8)}`;
}

/**
 * For an MCP server or one of its tools. Other scripts, and the end of a long name, become a short digest.
 *
 * @example
 * usableName("get tides"); // "get_tides"
 */
export function usableName(name: string, maxLength = MAX_LENGTH): string {
  const plain = replaceEach(name.replace(/[^\0-\x7f]+/g, (run) => `u${digest(run, 6)}`));
  return plain.length <= maxLength ? plain : `${plain.slice(0, maxLength - 7)}_${digest(plain, 6)}`;
}
