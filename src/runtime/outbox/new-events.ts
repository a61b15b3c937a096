import type { EventBody } from "../../core/event.ts";
import { type Control, pendingRequests } from "../../session/control.ts";
import { eventsOf } from "../../session/events.ts";
import type { Entry } from "../../session/facts.ts";

/**
 * Returns a function that gives an entry's events, with each request only once: a child lists all its open requests in
 * each report. Call it for every entry, when `control` has just folded that entry.
 */
export function createNewEvents(control: Control, sessionId: string): (entry: Entry) => EventBody[] {
  const pendingIds = () => new Set(pendingRequests(control).map(({ id }) => id));
  let announced = pendingIds();

  function isNews(event: EventBody): boolean {
    if (event.type !== "input_required") return true;
    if (announced.has(event.request.id)) return false;
    announced.add(event.request.id);
    return true;
  }

  return (entry) => {
    const events = eventsOf(entry, sessionId).filter(isNews);
    announced = pendingIds();
    return events;
  };
}
