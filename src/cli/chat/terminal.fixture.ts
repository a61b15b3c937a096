import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { cleanEnv, eventually } from "../belay.fixture.ts";

export const withoutTmux = !process.env.CI && Boolean(spawnSync("tmux", ["-V"]).error);

/** Starts `belay chat` in a real pseudo-terminal of 60 by 20. */
export function startTerminal(cwd: string, flags = "", variables: NodeJS.ProcessEnv = {}) {
  const env = cleanEnv(variables);
  const socket = join(env.HOME, "tmux");
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], { cwd, env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "60", "-y", "20", `belay chat ${flags}; echo "exit $?"; cat`);
  onTestFinished(() => void tmux("kill-server"));
  const screen = (...more: string[]) => tmux("capture-pane", "-p", "-S", "-", ...more);
  const press = (...keys: string[]) => tmux("send-keys", ...keys);
  const type = (text: string) => press("-l", text);
  return {
    screen,
    press,
    type,
    shows: (expected: string | RegExp) => eventually(() => expect(screen()).toMatch(expected)),
    send: (text: string) => [type(text), press("Enter")],
    paste: (text: string) => [tmux("set-buffer", text), tmux("paste-buffer", "-p")],
    title: () => tmux("display-message", "-p", "#{pane_title}"),
  };
}

/** A chat that has been pointed to the folder's configuration, and is ready for a message. */
export async function terminal(cwd: string, flags = "", variables: NodeJS.ProcessEnv = {}) {
  const chat = startTerminal(cwd, `--config . ${flags}`, variables);
  await chat.shows(/^›/m);
  return chat;
}
