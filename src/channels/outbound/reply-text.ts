import type { ChatReply } from "../../core/channel-port.ts";
import type { InputRequest } from "../../core/permissions.ts";
import { clip } from "../../lib/text.ts";
import { needsDecision } from "../../protocols/answers.ts";
import { optionsOf } from "../buttons.ts";
import type { Wording } from "../wording.ts";

const MAX_ARGS_LENGTH = 20_000;

/** In a code block, so that nothing in the model's arguments is hidden or shown as something else. */
function callText({ tool, args }: InputRequest): string {
  const json = clip(JSON.stringify(args ?? {}), MAX_ARGS_LENGTH);
  return `\`\`\`\n${tool} ${json}\n\`\`\``;
}

function describe(request: InputRequest, words: Wording, isGroup: boolean): string[] {
  const { kind, args } = request;
  switch (kind) {
    case "approval":
      return [words.needsApproval, callText(request)];
    case "uncertain":
      return [words.mayHaveHappened, callText(request)];
    case "external":
      return [words.needsResult, callText(request)];
    case "authorization":
      // Whoever opens the link would give their account to the whole group.
      return [isGroup ? words.noSignInHere(args.server) : words.signIn(args.server, args.url)];
    case "question": {
      const options = optionsOf(request).map((option) => `- ${option}`);
      return [typeof args?.question === "string" ? args.question : callText(request), options.join("\n")];
    }
  }
}

/** The Markdown of a reply. A file has one only if it cannot be sent. */
export function replyText(reply: ChatReply, words: Wording, isGroup: boolean): string {
  const join = (paragraphs: string[]) => paragraphs.filter(Boolean).join("\n\n");
  switch (reply.type) {
    case "text":
      return reply.text;
    case "failed":
      return reply.code === "quota_exceeded" ? words.overQuota : words.failed;
    case "cutShort":
      return words.cutShort;
    case "file":
      return words.fileNotSent(reply.file.name);
    case "request": {
      const { request } = reply;
      const howToAnswer = request.by ? words.waitsForRole(request.by) : words.howToDecide;
      const isAnsweredHere = needsDecision(request) || request.kind === "question";
      return join([
        ...describe(request, words, isGroup),
        needsDecision(request) ? howToAnswer : "",
        // In a group the bot does not hear a reply that has no mention.
        isGroup && isAnsweredHere ? words.mentionMe : "",
      ]);
    }
    case "approval": {
      const { request, askedBy, code } = reply;
      return join([words.askedBy(askedBy), ...describe(request, words, isGroup), words.howToDecideByCode(code)]);
    }
  }
}
