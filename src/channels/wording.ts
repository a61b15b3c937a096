// What Belay itself says in a chat, as Markdown. A chat whose last message was in Chinese gets Chinese.

const ENGLISH = {
  approve: "Approve",
  deny: "Deny",
  approved: "Approved.",
  denied: "Denied.",
  stopped: "Stopped.",
  nothingToStop: "Nothing is running.",
  startedAfresh: "This is a new conversation.",
  failed: "Sorry, I failed to answer. Please try again.",
  cutShort: "I had to stop before I could finish.",
  overQuota: "The usage quota is used up. Please try again later.",
  notTaken: (why: string) => `I could not take that message. ${why}`,
  notOpen: "That request is not open. It may have been answered already.",
  notYours: "You cannot answer that request. Another person must.",
  onlyAsker: "Only the person who asked can answer that.",
  onlyRole: (roles: string[]) => `Only another person with the role ${roles.join(" or ")} can approve that.`,
  queuedBehindRequest: "Your message will wait until the request above is answered. /stop withdraws it.",
  whichRequest: (codes: string[]) => `Say which request, as in "approve ${codes[0]}". These wait: ${codes.join(", ")}.`,
  needsApproval: "Approval is needed to run:",
  mayHaveHappened: "This may already have happened. Approval is needed to run it again:",
  needsResult: "The result of this call is needed from another program:",
  howToDecide: 'Reply "approve" or "deny".',
  mentionMe: "Mention me in your reply.",
  waitsForRole: (roles: string[]) => `It waits for the role ${roles.join(" or ")}. Reply "deny" to withdraw it.`,
  askedBy: (person: string) => `A request from ${person}.`,
  howToDecideByCode: (code: string) => `Reply "approve ${code}" or "deny ${code}".`,
  signIn: (server: string, url: string) => `Open this link to sign in to ${server}, and the work goes on: <${url}>`,
  noSignInHere: (server: string) => `${server} needs a sign-in, which a group cannot give. Ask me in a direct chat.`,
  fileNotSent: (name: string) => `The file ${name} is ready, but I cannot send it here.`,
};

export type Wording = typeof ENGLISH;

const CHINESE: Wording = {
  approve: "批准",
  deny: "拒绝",
  approved: "已批准。",
  denied: "已拒绝。",
  stopped: "已停止。",
  nothingToStop: "当前没有正在进行的任务。",
  startedAfresh: "已开始新的对话。",
  failed: "抱歉，这次没能回答，请重试。",
  cutShort: "这次没能完成回答就停止了。",
  overQuota: "用量配额已用完，请稍后再试。",
  notTaken: (why) => `无法处理这条消息。${why}`,
  notOpen: "该请求已结束，可能已经有人答复。",
  notYours: "你不能答复该请求，须由其他人答复。",
  onlyAsker: "只有提问的人可以答复。",
  onlyRole: (roles) => `须由另一位拥有 ${roles.join(" 或 ")} 角色的人批准。`,
  queuedBehindRequest: "上面的请求得到答复后，才会处理这条消息。发送 /stop 可撤回该请求。",
  whichRequest: (codes) => `请指明是哪个请求，例如“批准 ${codes[0]}”。待处理：${codes.join("、")}。`,
  needsApproval: "以下操作需要批准：",
  mayHaveHappened: "以下操作可能已经执行过，再次执行需要批准：",
  needsResult: "以下调用正在等待其他程序返回结果：",
  howToDecide: "请回复“批准”或“拒绝”。",
  mentionMe: "回复时请 @ 我。",
  waitsForRole: (roles) => `正在等待 ${roles.join(" 或 ")} 角色审批。回复“拒绝”可撤回。`,
  askedBy: (person) => `来自 ${person} 的请求。`,
  howToDecideByCode: (code) => `请回复“批准 ${code}”或“拒绝 ${code}”。`,
  signIn: (server, url) => `请打开链接登录 ${server}，登录后任务会继续：<${url}>`,
  noSignInHere: (server) => `${server} 需要登录，群聊中无法登录。请私聊我。`,
  fileNotSent: (name) => `文件 ${name} 已生成，但无法在这里发送。`,
};

export const wordingFor = ({ isChinese }: { isChinese?: boolean }): Wording => (isChinese ? CHINESE : ENGLISH);

/** Japanese has Han characters too, and also kana. */
export const isChineseText = (text: string): boolean =>
  /\p{Script=Han}/u.test(text) && !/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(text);
