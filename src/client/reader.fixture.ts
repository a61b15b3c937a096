/** What a page shows that appends deltas and honours `model_retry`: a line for each block or other event. */
export function shown(events) {
  let lines = [];
  let callStart = 0;
  for (const event of events) {
    if (event.type === "model_call_start") callStart = lines.length;
    else if (event.type === "model_retry") lines = lines.slice(0, callStart);
    else if ("delta" in event)
      lines.findLast(({ id, type }) => id === event.id && event.type.startsWith(type)).text += event.delta;
    else lines.push({ id: event.id, type: event.type.replace(/_start$/, ""), text: "" });
  }
  return lines.map(({ type, text }) => (text ? `${type}: ${text}` : type));
}

export const textShown = (events) => shown(events).filter((line) => line.startsWith("text: "));
