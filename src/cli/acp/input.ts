import { basename, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type ContentBlock, RequestError } from "@agentclientprotocol/sdk";
import { attachmentPart, escapeForTag } from "../../core/attachments.ts";
import type { FilePart, Part } from "../../core/message.ts";
import { attachmentId } from "../../lib/show-attachments.ts";

/** A file of the project by the path that the file tools take. Anything else keeps its URI. */
function nameOf(uri: string, cwd: string): string {
  if (!uri.startsWith("file:///")) return uri;
  const path = relative(cwd, fileURLToPath(uri));
  return path.split(sep)[0] === ".." ? uri : `${path || "."}${new URL(uri).hash}`;
}

/** One block of an editor's prompt, as a part of Belay's input. */
export function partOf(block: ContentBlock, cwd: string): Part | FilePart {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text };
    case "image":
      return { type: "image", url: `data:${block.mimeType};base64,${block.data}` };
    case "resource_link":
      return { type: "text", text: `@${nameOf(block.uri, cwd)}` };
    case "resource": {
      const { resource } = block;
      const name = nameOf(resource.uri, cwd);
      if ("text" in resource) {
        const attachment = { id: attachmentId(resource.text), name: escapeForTag(name) };
        return attachmentPart(attachment, resource.text);
      }
      const url = `data:${resource.mimeType ?? "application/octet-stream"};base64,${resource.blob}`;
      return { type: "file", name: basename(name), url };
    }
    default:
      throw RequestError.invalidParams(undefined, `A prompt cannot hold ${block.type}. Send text, images or files.`);
  }
}
