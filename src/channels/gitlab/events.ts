import { toJson } from "../../kit.ts";
import type { ChannelFile, ChannelMessage } from "../define.ts";
import { describeTopic, isMarkedAsBot, readComment } from "../shared/repository-comments.ts";

interface Topic {
  id: number;
  iid: number;
  title: string;
  description: string | null;
  url?: string;
  confidential?: boolean;
}

interface Note {
  id: number;
  note: string;
  type?: "DiffNote" | "DiscussionNote" | null;
  discussion_id?: string;
  internal?: boolean;
  system?: boolean;
  position?: { new_path?: string; new_line?: number | null } | null;
}

export interface GitLabEvent {
  object_kind?: string;
  user: { username: string; name?: string };
  project: { id: number; path_with_namespace: string; git_http_url?: string };
  object_attributes: (Note | Topic) & { action?: string };
  issue?: Topic;
  merge_request?: Topic;
}

/** Where replies go. `topic` is a path such as `merge_requests/12`. */
export type Address = { projectId: number; topic: string; discussion?: string; internal?: boolean };

/** New text on an issue or a merge request. Without `note`, it is the description of a new one. */
export interface Post {
  body: string;
  topic: Topic;
  isMerge: boolean;
  note?: Note;
}

export function postOf(event: GitLabEvent): Post | undefined {
  const { object_kind: kind, object_attributes: attributes } = event;
  if (kind === "note") {
    const note = attributes as Note;
    const topic = event.issue ?? event.merge_request;
    if (!topic || note.system || attributes.action === "update") return undefined;
    return { body: note.note, topic, isMerge: !event.issue, note };
  }
  if ((kind !== "issue" && kind !== "merge_request") || attributes.action !== "open") return undefined;
  const topic = attributes as Topic;
  return { body: topic.description ?? "", topic, isMerge: kind === "merge_request" };
}

function uploadsOf(body: string, projectId: number): ChannelFile[] {
  const links = body.matchAll(/\]\([^\s()]*?\/uploads\/([0-9a-f]{32})\/([^\s/()]*[^\s/().])\)/g);
  return Array.from(links, ([, secret, name = ""]) => ({
    name,
    reference: `${projectId}/uploads/${secret}/${encodeURIComponent(name)}`,
  }));
}

/** The names that GitLab gives the users of access tokens and service accounts. */
const BOT_USERNAME = /^((project|group)_\d+_bot|service_account_)/;

export function toMessage({ user, project }: GitLabEvent, post: Post, botName: string): ChannelMessage {
  const { body, topic, isMerge, note } = post;
  const { id: projectId, path_with_namespace: repository } = project;
  const path = `${isMerge ? "merge_requests" : "issues"}/${topic.iid}`;
  const file = note?.position?.new_path;
  const line = note?.position?.new_line ?? undefined;
  const at = file ? `, at ${file}${line ? ` line ${line}` : ""}` : "";
  const place = `${isMerge ? "merge request" : "issue"} ${topic.iid} of ${repository}${at}`;
  const discussion = note?.type ? note.discussion_id : undefined;
  return {
    ...readComment(body, botName),
    id: note ? `note:${note.id}` : path,
    chat: {
      // A chat has one memory, and what only members may read must not reach a public answer.
      id: topic.confidential || note?.internal ? `${repository}:confidential` : repository,
      isGroup: true,
      threadId: [path, note?.type === "DiffNote" && discussion, note?.internal && "internal"].filter(Boolean).join(":"),
      title: describeTopic(place, topic.title, note && topic.description),
      data: toJson({ projectId, topic: path, discussion, internal: note?.internal } satisfies Address),
    },
    sender: { id: user.username, name: user.name, isBot: BOT_USERNAME.test(user.username) || isMarkedAsBot(body) },
    files: uploadsOf(body, projectId),
    details: toJson({
      kind: isMerge ? "merge_request" : "issue",
      repository,
      number: topic.iid,
      url: topic.url,
      cloneUrl: project.git_http_url,
      ref: isMerge ? `refs/merge-requests/${topic.iid}/head` : undefined,
      path: file,
      line,
    }),
  };
}
