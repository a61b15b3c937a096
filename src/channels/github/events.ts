import { toJson } from "../../kit.ts";
import type { ChannelFile, ChannelMessage } from "../define.ts";
import { describeTopic, isMarkedAsBot, readComment } from "../shared/repository-comments.ts";

interface Post {
  id: number;
  body: string | null;
  user: { login: string; type?: string };
}

interface Topic extends Post {
  number: number;
  title: string;
  html_url?: string;
  /** An issue has it when it is a pull request. */
  pull_request?: unknown;
}

interface Comment extends Post {
  in_reply_to_id?: number;
  path?: string;
  line?: number | null;
  diff_hunk?: string;
}

export interface GitHubEvent {
  action?: string;
  repository: { id: number; full_name: string; clone_url?: string };
  issue?: Topic;
  pull_request?: Topic;
  comment?: Comment;
  review?: Post;
}

/** Where replies go. `reviewComment` is the first comment of a review's thread. */
export type Address = { repositoryId: number; number: number; reviewComment?: number };

/** For each event that brings new text, the field that holds it. */
const POSTS: Record<string, "issue" | "pull_request" | "comment" | "review"> = {
  "issues.opened": "issue",
  "pull_request.opened": "pull_request",
  "issue_comment.created": "comment",
  "pull_request_review_comment.created": "comment",
  "pull_request_review.submitted": "review",
};

export function postOf(name: string, event: GitHubEvent): Comment | undefined {
  const field = POSTS[`${name}.${event.action}`];
  return field && event[field];
}

/** The images and files that were dropped into a comment. Only GitHub's own are taken, since they get the token. */
function attachmentsOf(body: string, webOrigin: string): ChannelFile[] {
  const links = body.matchAll(/(?:\]\(|src=")(https?:\/\/[^/\s]+)(\/user-attachments\/(?:assets|files)\/[\w%./-]+)/g);
  return [...links]
    .filter(([, origin, path]) => origin === webOrigin && !/\.\.|%2e/i.test(path!))
    .map(([, , path = ""]) => ({ name: path.split("/")[4] ?? "image.png", reference: path }));
}

export function toMessage(name: string, event: GitHubEvent, botLogin: string, webOrigin: string): ChannelMessage {
  const post = postOf(name, event)!;
  const body = post.body ?? "";
  const topic = (event.issue ?? event.pull_request)!;
  const { id: repositoryId, full_name: repository, clone_url: cloneUrl } = event.repository;
  const { number } = topic;
  const isPull = Boolean(event.pull_request ?? topic.pull_request);
  const reviewComment = name === "pull_request_review_comment" ? (post.in_reply_to_id ?? post.id) : undefined;
  const line = post.line ?? undefined;
  const at = post.path ? `, at ${post.path}${line ? ` line ${line}` : ""}` : "";
  const place = `${isPull ? "pull request" : "issue"} ${number} of ${repository}${at}`;
  const said = readComment(body, botLogin);
  return {
    ...said,
    id: `${name}:${post.id}`,
    chat: {
      id: repository,
      isGroup: true,
      threadId: reviewComment ? `${number}:${reviewComment}` : String(number),
      title: describeTopic(place, topic.title, post === topic ? "" : topic.body),
      data: toJson({ repositoryId, number, reviewComment } satisfies Address),
    },
    sender: { id: post.user.login, isBot: post.user.type === "Bot" || isMarkedAsBot(body) },
    // The hunk ends at the line that the comment is on, and can be a whole new file.
    quote: said.quote ?? post.diff_hunk?.split("\n").slice(-20).join("\n"),
    files: attachmentsOf(body, webOrigin),
    details: toJson({
      kind: isPull ? "pull_request" : "issue",
      repository,
      number,
      url: topic.html_url,
      cloneUrl,
      ref: isPull ? `refs/pull/${number}/head` : undefined,
      path: post.path,
      line,
    }),
  };
}
