import type { AgentEvent } from "../../core/event.ts";
import { createEventQueue as createQueue, type EventQueue } from "../../lib/event-queue.ts";

export function createEventQueue(onFirstRead: () => void, onEarlyReturn: () => Promise<void>): EventQueue<AgentEvent> {
  return createQueue({ onFirstRead, onEarlyReturn });
}
