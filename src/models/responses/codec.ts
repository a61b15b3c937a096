import { type Content, type Message, textOf } from "../../core/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { blocksOf, CONTINUE_PROMPT, contentWithSpeaker, hasImage, wireId, withErrorPrefix } from "../history.ts";
import type { Codec } from "../http/wire.ts";

export function responsesCodec({ vendor }: Endpoint): Codec {
  function items(message: Message): unknown[] {
    if (message.role === "user") return [{ role: "user", content: contentOf(contentWithSpeaker(message)) }];
    if (message.role === "tool") {
      const output = contentOf(withErrorPrefix(message));
      return [{ type: "function_call_output", call_id: wireId(message.toolCallId), output }];
    }
    const blocks = blocksOf(message, vendor);
    // Reasoning is refused without the item that followed it, such as a call that was dropped.
    const kept = blocks.slice(0, blocks.findLastIndex((block) => !("keep" in block)) + 1);
    return (kept.length ? kept : [{ text: "(empty)" }]).map((block) => {
      if ("keep" in block) return block.keep;
      if ("text" in block) return { role: "assistant", content: block.text, phase: block.with };
      const { id, name, args } = block.call;
      return { type: "function_call", call_id: wireId(id), name, arguments: JSON.stringify(args) };
    });
  }

  return {
    dialect: `responses ${vendor}`,
    open: (system) => `${system ? `"instructions":${JSON.stringify(system)},` : ""}"input":[`,
    message: (messages, index) => (index ? "," : "") + JSON.stringify(items(messages[index]!)).slice(1, -1),
    close: (messages) => `${messages.length ? "" : JSON.stringify({ role: "user", content: CONTINUE_PROMPT })}]`,
  };
}

function contentOf(content: Content): unknown {
  if (!hasImage(content)) return textOf(content);
  return content.map((part) =>
    part.type === "text"
      ? { type: "input_text", text: part.text }
      : { type: "input_image", image_url: part.url, detail: "auto" },
  );
}
