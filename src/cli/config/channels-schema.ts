import { about, choice, either, list, map, object, type SchemaNode, text } from "./schema-nodes.ts";

const platformId = either(text, { type: "integer" });

const common = {
  agent: about(
    "An agent's name, or rules, of which the first that matches holds.",
    either(text, list(object({ chat: platformId, user: platformId, agent: text }, "agent"))),
  ),
  allow: about('The platform\'s ids of those who may speak, or "*".', either(choice("*"), list(platformId))),
  users: about("By the platform's id.", map(object({ userId: text, roles: list(text), tenant: text }))),
  tenant: text,
};

/** Each built-in kind's own settings. All are text. */
export const KIND_SETTINGS: Record<string, { required: string[]; optional?: string[] }> = {
  dingtalk: { required: ["clientId", "clientSecret"], optional: ["cardTemplateId"] },
  feishu: { required: ["appId", "appSecret"], optional: ["encryptKey", "verificationToken"] },
  wecom: { required: ["botId", "secret"] },
  slack: { required: ["botToken"], optional: ["signingSecret", "appToken"] },
  telegram: { required: ["token"], optional: ["secret"] },
  github: { required: ["token", "secret"], optional: ["login"] },
  gitlab: { required: ["token", "secret"], optional: ["login"] },
};

const builtIn = Object.entries(KIND_SETTINGS).map(([kind, { required, optional = [] }]) => {
  const own = Object.fromEntries([...required, ...optional, "baseURL"].map((name) => [name, text]));
  return object({ kind: choice(kind), ...common, ...own }, "kind", "agent", "allow", ...required);
});

const moduleKind = about("A module whose default export is from defineChannel.", {
  ...text,
  pattern: "\\.[cm]?[jt]s$",
});
const custom = { ...object({ kind: moduleKind, ...common }, "kind", "agent", "allow"), additionalProperties: true };

export const channelsSchema: SchemaNode = about(
  "Chat platforms, each under a name of your choice. They start with belay serve.",
  map(either(...builtIn, custom)),
);
