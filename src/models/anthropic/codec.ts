import { type Content, type Message, partsOf } from "../../core/message.ts";
import { isBlank } from "../../lib/text.ts";
import { breakpointOf, endOfLastRequest } from "../cache.ts";
import type { Endpoint } from "../endpoint.ts";
import { blocksOf, CONTINUE_PROMPT, contentWithSpeaker, parseDataUrl, wireId } from "../history.ts";
import type { Codec } from "../http/wire.ts";

const sideOf = (message: Message) => (message.role === "assistant" ? "assistant" : "user");

/**
 * Each message's last block is left without its closing brace. So the next message can join it, as neighbours of one
 * role must, and a cache breakpoint can be added to it.
 */
export function anthropicCodec(endpoint: Endpoint): Codec {
  const { vendor } = endpoint;
  const breakpoint = breakpointOf(endpoint);
  const cacheControl = breakpoint ? `,"cache_control":${JSON.stringify(breakpoint)}` : "";

  function blocks(message: Message): unknown[] {
    if (message.role === "user") return contentBlocks(contentWithSpeaker(message));
    if (message.role === "tool") {
      const content = typeof message.content === "string" ? message.content : contentBlocks(message.content);
      const id = wireId(message.toolCallId);
      return [{ type: "tool_result", tool_use_id: id, content, is_error: message.isError || undefined }];
    }
    return blocksOf(message, vendor).map((block) => {
      if ("keep" in block) return block.keep;
      if ("text" in block) return { type: "text", text: block.text };
      return { type: "tool_use", id: wireId(block.call.id), name: block.call.name, input: block.call.args };
    });
  }

  function write(before: Message | undefined, message: Message): string {
    const side = sideOf(message);
    const start = `{"role":"${side}","content":[`;
    const joint = !before ? start : sideOf(before) === side ? "}," : `}]},${start}`;
    const all = blocks(message);
    return joint + JSON.stringify(all.length ? all : contentBlocks("(empty)")).slice(1, -2);
  }

  return {
    dialect: `anthropic ${vendor} ${cacheControl}`,
    open(system) {
      const prompt = JSON.stringify([{ type: "text", text: system, cache_control: breakpoint }]);
      return isBlank(system) ? '"messages":[' : `"system":${prompt},"messages":[`;
    },
    message: (messages, index) => write(messages[index - 1], messages[index]!),
    close(messages) {
      const last = messages.at(-1);
      const goOn = last && last.role !== "assistant" ? "" : write(last, { role: "user", content: CONTINUE_PROMPT });
      return `${goOn}${cacheControl}}]}]`;
    },
    marked(messages) {
      const index = breakpoint ? endOfLastRequest(messages) : -1;
      return index < 0 ? [] : [{ index, json: write(messages[index - 1], messages[index]!) + cacheControl }];
    },
  };
}

function contentBlocks(content: Content): object[] {
  return partsOf(content).flatMap((part): object[] => {
    if (part.type === "text") return isBlank(part.text) ? [] : [{ type: "text", text: part.text }];
    const data = parseDataUrl(part.url);
    const source = data
      ? { type: "base64", media_type: data.mediaType, data: data.base64 }
      : { type: "url", url: part.url };
    return [{ type: "image", source }];
  });
}
