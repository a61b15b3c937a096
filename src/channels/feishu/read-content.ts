import { isRecord } from "../../kit.ts";
import type { ChannelFile } from "../define.ts";
import { IMAGE_NAME } from "../shared/media.ts";

/** The `reference` of a file. */
export type Resource = { messageId: string; key: string; type: "image" | "file" };

/** What an event and a fetched message have in common. */
export interface StoredMessage {
  id: string;
  type: string;
  /** JSON, whose form depends on the type. */
  content: string;
  /** The text for each placeholder of a mention, such as `@_user_1`. */
  mentions: Map<string, string>;
}

/** A piece of a rich text message, or the whole content of a simpler one. */
interface Piece {
  tag?: string;
  text?: string;
  href?: string;
  language?: string;
  /** The placeholder of a mention. */
  user_id?: string;
  user_name?: string;
  image_key?: string;
  file_key?: string;
  file_name?: string;
}

interface Post {
  title?: string;
  content?: Piece[][];
}

function textOfPiece(piece: Piece, mentions: Map<string, string>): string {
  if (piece.tag === "a") return `[${piece.text}](${piece.href})`;
  if (piece.tag === "at") return mentions.get(piece.user_id ?? "") ?? `@${piece.user_name || "all"}`;
  if (piece.tag === "code_block") return `\`\`\`${piece.language ?? ""}\n${piece.text}\n\`\`\``;
  return piece.text ?? "";
}

function filesOfPiece({ image_key, file_key, file_name }: Piece, messageId: string, type: string): ChannelFile[] {
  // A video also has an `image_key`, for its cover.
  if (file_key) return [{ name: file_name ?? type, reference: { messageId, key: file_key, type: "file" } }];
  return image_key ? [{ name: IMAGE_NAME, reference: { messageId, key: image_key, type: "image" } }] : [];
}

/** The words of a card, wherever its layout has them. */
function wordsOfCard(part: unknown): string[] {
  if (Array.isArray(part)) return part.flatMap(wordsOfCard);
  if (!isRecord(part)) return [];
  return Object.entries(part).flatMap(([key, value]) => {
    if (typeof value === "string") return ["title", "text", "content"].includes(key) ? [value] : [];
    return key === "config" || key === "behaviors" ? [] : wordsOfCard(value);
  });
}

/** A message of another type, such as a sticker, has no text and no files. */
export function readContent({ id, type, content, mentions }: StoredMessage): { text: string; files: ChannelFile[] } {
  switch (type) {
    case "text": {
      const { text = "" }: Piece = JSON.parse(content);
      return { text: text.replace(/@_user_\d+/g, (key) => mentions.get(key) ?? key).trim(), files: [] };
    }
    case "post": {
      const { title = "", content: lines = [] }: Post = JSON.parse(content);
      const texts = lines.map((line) => line.map((piece) => textOfPiece(piece, mentions)).join(""));
      const files = lines.flat().flatMap((piece) => filesOfPiece(piece, id, "video"));
      return { text: [title, ...texts].join("\n").trim(), files };
    }
    case "image":
    case "file":
    case "audio":
    case "media":
      return { text: "", files: filesOfPiece(JSON.parse(content), id, type) };
    case "interactive":
      return { text: wordsOfCard(JSON.parse(content)).join("\n").trim(), files: [] };
    default:
      return { text: "", files: [] };
  }
}
