import type { Command } from "./arguments.ts";
import { AGENT_FLAGS, config, json, quiet, session, TURN_FLAGS, user } from "./flags.ts";

export const commands: Record<string, Command> = {
  run: {
    about: "Run one task and print the answer",
    usage: ['"task"'],
    details: `Text piped to standard input is the task, or follows it. Standard output holds the answer alone.
Exits 0 when the turn completes, 1 when it fails, 2 on wrong use, and 3 when it waits for an answer.`,
    flags: { ...TURN_FLAGS, json: { about: "Print every event, one JSON object a line" }, quiet },
    load: async () => (await import("./commands/run.ts")).run,
  },
  chat: {
    about: "Talk to the agent",
    usage: ['["first message"]'],
    details: "Type /help for the keys and commands. From a pipe, each line is a message.",
    flags: TURN_FLAGS,
    load: async () => (await import("./commands/chat.ts")).chat,
  },
  sessions: {
    about: "List, read, answer, move and delete sessions",
    usage: [
      "list",
      "show <session>",
      "respond <session> [<request>] --approve | --deny | --result <text>",
      "export <session>",
      "import <file | ->",
      "delete <session>...",
      "erase --user <id>",
    ],
    details: `export prints JSONL, which import reads back, under other ids if --session or --user is given.
erase deletes all of a user's sessions, files and memory. Only respond calls a model.`,
    flags: {
      ...AGENT_FLAGS,
      project: TURN_FLAGS.project,
      user,
      session: { ...session, about: "The session; for import, its new id" },
      json,
      limit: { value: "n", about: "list: how many, newest first (default: 50)" },
      waiting: { about: "list: only those that wait for an answer" },
      approve: { about: "respond: run the tool" },
      remember: { about: "respond: with --approve, allow the same again in this session" },
      deny: { about: "respond: do not run it" },
      reason: { value: "text", about: "respond: with --deny, what the model is told" },
      result: { value: "text", about: "respond: the answer to a question, or the tool's result" },
      "no-wait": { about: "respond: record the answer, and leave the turn to belay serve or worker" },
      quiet,
    },
    load: async () => (await import("./commands/sessions.ts")).sessions,
  },
  prompt: {
    about: "Show what the next request would cost, by capability",
    details: "It calls no model, and needs no key.",
    flags: { ...TURN_FLAGS, json },
    load: async () => (await import("./commands/prompt.ts")).prompt,
  },
  replay: {
    about: "Run a past session again on today's code, and show the first request that differs",
    usage: ["<export.jsonl | ->", "--session <id>"],
    details: `It uses the recorded replies and results: it calls no model, runs no tool, writes nothing and needs no key.
Exits 0 when every request is the same, 1 when one differs, and 2 on wrong use.`,
    flags: {
      ...AGENT_FLAGS,
      project: TURN_FLAGS.project,
      user,
      session: { ...session, about: "The stored session" },
      json,
    },
    load: async () => (await import("./commands/replay.ts")).replay,
  },
  eval: {
    about: "Run cases on models, and show what each capability buys",
    usage: ["<cases.yaml>"],
    details: `Each run has a throwaway workspace and store. The agent's own tools really run.
Exits 0 when every model reaches the threshold, 1 when one does not, 2 on wrong use, and 3 when provider failures
leave that open.`,
    flags: {
      config,
      agent: AGENT_FLAGS.agent!,
      model: { value: "models", short: "m", about: "With commas between (default: the file's, or the agent's)" },
      "base-url": AGENT_FLAGS["base-url"]!,
      workspace: { value: "folder", about: "The workspace whose definition each run gets a copy of" },
      only: { value: "names", about: "Only the cases with these names or tags" },
      repeat: { value: "n", about: "Runs of each case (default: the file's, or 1)" },
      concurrency: { value: "n", about: "Runs at a time (default: 4)" },
      threshold: { value: "share", about: "The pass rate to reach, as 0.8 or 80% (default: 100%)" },
      ablate: { about: "Run again with each capability off in turn, and with no tool deferred" },
      without: { value: "names", about: "As --ablate, for these capabilities alone" },
      json,
    },
    load: async () => (await import("./commands/eval.ts")).evalCases,
  },
  serve: {
    about: "Serve the agents over HTTP, with the console",
    details: "Prints its URL on standard output once ready, and JSON logs on standard error. SIGTERM drains it.",
    flags: {
      ...AGENT_FLAGS,
      agent: { value: "name", about: "Serve this agent alone" },
      host: { value: "address", about: "Where to listen (default: 127.0.0.1)" },
      port: { value: "n", short: "p", about: "The port, or 0 for any free one (default: 4100)" },
    },
    load: async () => (await import("./commands/serve.ts")).serve,
  },
  worker: {
    about: "Run submitted turns and background work, with no API",
    flags: { ...AGENT_FLAGS, agent: { value: "name", about: "Work for this agent alone" } },
    load: async () => (await import("./commands/worker.ts")).worker,
  },
  init: {
    about: "Write a working project",
    usage: ["[folder]"],
    details: "Files that exist are left as they are, except that .gitignore gets the lines that it lacks.",
    flags: { model: { value: "model", short: "m", about: "The model to write in belay.yaml" } },
    load: async () => (await import("./commands/init.ts")).init,
  },
  doctor: {
    about: "Check the configuration, keys, store, sandbox and MCP servers",
    details: "Exits 1 if a check fails.",
    flags: { ...AGENT_FLAGS, online: { about: "Also try each model's key, with one tiny request" }, json },
    load: async () => (await import("./commands/doctor.ts")).doctor,
  },
  migrate: {
    about: "Copy a SQLite store and its local rooms to PostgreSQL",
    details: "The source is left as it is, and the command can be run again.",
    flags: {
      from: { value: "file", about: "The SQLite store (default: the configuration's)" },
      to: { value: "url", about: "A postgres:// URL, or '$secret:NAME'" },
      config,
      agent: { value: "name", about: "The agent that --workspace belongs to" },
      workspace: { value: "folder", about: "Where its rooms are (default: the configuration's)" },
    },
    load: async () => (await import("./commands/migrate.ts")).migrate,
  },
  schema: {
    about: "Print the JSON Schema of belay.yaml, for editors",
    flags: {},
    load: async () => (await import("./commands/schema.ts")).schema,
  },
};
