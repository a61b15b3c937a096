import { canonicalJson, type Json } from "../../core/json.ts";
import type { ModelCall } from "../../core/model.ts";
import { isJson } from "../../lib/exact-json.ts";
import type { ProviderJson } from "../http/wire.ts";

interface PartialCall {
  id: string;
  name: string;
  arguments: string;
  extra?: Json;
  callIndex: number;
  announced: boolean;
}

/** Puts tool calls together from their pieces. Servers disagree on `index`, and on repeating `id` and `name`. */
export function createToolCallAssembler(model: ModelCall) {
  const calls: PartialCall[] = [];
  const atIndex = new Map<unknown, PartialCall>();

  /** The call that a piece continues, if it does not open one. */
  function continued(index: unknown, id: string, name: string, json: string): PartialCall | undefined {
    const latest = atIndex.get(index);
    const sameId = id ? (latest?.id === id ? latest : calls.findLast((call) => call.id === id)) : undefined;
    if (!latest) {
      const before = sameId ?? (id ? undefined : calls.at(-1));
      return before && !name && !isWhole(before.arguments) ? before : undefined;
    }
    // Some servers give every call the same id.
    if (sameId) return name && name !== sameId.name && isWhole(sameId.arguments) ? undefined : sameId;
    // A new id opens a call, but some servers make one up for each nameless piece of the arguments.
    if (id && latest.id) return name || isWhole(latest.arguments) ? undefined : latest;
    const startsAnew = name && (name !== latest.name || json.trimStart().startsWith("{"));
    return startsAnew && isWhole(latest.arguments) ? undefined : latest;
  }

  function announce(call: PartialCall, text: string): void {
    model.emit({
      type: "tool_call",
      index: call.callIndex,
      name: call.name,
      text: call.announced ? text : call.arguments,
    });
    call.announced = true;
  }

  function add(piece: ProviderJson): void {
    const id = String(piece.id ?? "");
    const name = String(piece.function?.name ?? "");
    const given = piece.function?.arguments ?? "";
    const json = typeof given === "string" ? given : JSON.stringify(given);
    const index = piece.index ?? undefined;
    let call = continued(index, id, name, json);
    if (!call) {
      if (!id && !name && !json) return;
      for (const earlier of calls) if (earlier.name && !earlier.announced) announce(earlier, "");
      call = { id, name: "", arguments: "", callIndex: calls.length, announced: false };
      calls.push(call);
    }
    atIndex.set(index, call);
    call.id ||= id;
    if (piece.extra_content) call.extra = piece.extra_content;
    // A name may come in pieces too, so a call is announced only when its arguments begin.
    if (!call.announced) call.name = name.startsWith(call.name) ? name : call.name + name;
    if (call.arguments && isWhole(json) && isWhole(call.arguments) && sameJson(json, call.arguments)) return;
    // Some gateways open a call with `{}`, and then send its real arguments.
    if (call.arguments === "{}" && json.trimStart().startsWith("{")) call.arguments = "";
    call.arguments += json;
    if (call.name && call.arguments && (json || !call.announced)) announce(call, json);
  }

  return { add, calls };
}

const sameJson = (a: string, b: string) => canonicalJson(JSON.parse(a)) === canonicalJson(JSON.parse(b));

const isWhole = (json: string) => json.trimEnd().endsWith("}") && isJson(json);
