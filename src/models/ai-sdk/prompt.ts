import { type ImagePart, type Message, partsOf, type ToolMessage, textOf } from "../../core/message.ts";
import type { ModelRequest } from "../../core/model.ts";
import { blocksOf, contentWithSpeaker, hasImage, IMAGES_FOLLOW, parseDataUrl, wireId } from "../history.ts";

interface Entry {
  role: string;
  content: unknown;
}

/** The prompt of a language model of specification `version`. Only images differ between the versions. */
export function promptOf({ system, messages }: ModelRequest, version: string, vendor: string): Entry[] {
  const idOf = (id: string) => wireId(id, vendor.includes("mistral"));

  function image({ url }: ImagePart): object {
    const inline = parseDataUrl(url);
    const data = inline?.base64 ?? new URL(url);
    const tagged = inline ? { type: "data", data } : { type: "url", url: data };
    return { type: "file", mediaType: inline?.mediaType ?? "image/*", data: version === "v4" ? tagged : data };
  }

  function result({ toolCallId, name, content, isError }: ToolMessage): object {
    const note = hasImage(content) ? IMAGES_FOLLOW : "";
    const output = { type: isError ? "error-text" : "text", value: textOf(content) + note };
    return { type: "tool-result", toolCallId: idOf(toolCallId), toolName: name, output };
  }

  function parts(message: Exclude<Message, ToolMessage>): unknown[] {
    if (message.role === "user")
      return partsOf(contentWithSpeaker(message)).map((part) => (part.type === "text" ? part : image(part)));
    return blocksOf(message, vendor).map((block) => {
      if ("keep" in block) return block.keep;
      if ("text" in block) return { type: "text", text: block.text, providerOptions: block.with };
      const { id, name, args } = block.call;
      return { type: "tool-call", toolCallId: idOf(id), toolName: name, input: args, providerOptions: block.with };
    });
  }

  const prompt: Entry[] = system ? [{ role: "system", content: system }] : [];
  let results: ToolMessage[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role !== "tool") prompt.push({ role: message.role, content: parts(message) });
    else results.push(message);
    if (!results.length || messages[index + 1]?.role === "tool") continue;
    prompt.push({ role: "tool", content: results.map(result) });
    // Several of the SDK's providers would send an image in a result as base64 text; all take one from the user.
    const images = results.flatMap(({ content }) => partsOf(content).filter((part) => part.type === "image"));
    if (images.length) prompt.push({ role: "user", content: images.map(image) });
    results = [];
  }
  return prompt;
}
