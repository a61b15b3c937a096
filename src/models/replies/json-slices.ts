// Slices of JSON text, as written. Parsing a call's arguments and writing them again would round their long numbers.
import { isJson } from "../../lib/exact-json.ts";

/** Calls `visit` for each bracket, comma and colon outside a string, until it returns true. */
function walk(text: string, from: number, visit: (char: string, index: number, depth: number) => boolean): void {
  let depth = 0;
  let inString = false;
  for (let index = from; index < text.length; index++) {
    const char = text[index]!;
    if (inString && char === "\\") index++;
    else if (char === '"') inString = !inString;
    else if (!inString && "{}[],:".includes(char)) {
      if (char === "{" || char === "[") depth++;
      if (visit(char, index, depth)) return;
      if (char === "}" || char === "]") depth--;
    }
  }
}

/** The object or list that starts at `from`, if it is valid JSON. */
export function jsonAt(text: string, from: number): string | undefined {
  let json = "";
  walk(text, from, (char, index, depth) => {
    if (depth === 1 && (char === "}" || char === "]")) json = text.slice(from, index + 1);
    return json !== "";
  });
  return isJson(json) ? json : undefined;
}

/** The items of a valid list; or the keys and values of a valid object, in turn. */
export function membersOf(json: string): string[] {
  const parts: string[] = [];
  let start = 1;
  walk(json, 0, (_char, index, depth) => {
    if (depth > 1 || index === 0) return false;
    parts.push(json.slice(start, index).trim());
    start = index + 1;
    return false;
  });
  return parts.filter(Boolean);
}
