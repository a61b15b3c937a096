import type { Context, ContextSource } from "../../kit.ts";

const PLATFORMS: Partial<Record<NodeJS.Platform, string>> = { linux: "Linux", darwin: "macOS", win32: "Windows" };

function folderOf({ workspace: { project, sandboxed, shellPaths }, untrusted }: Context): string | undefined {
  if (sandboxed) return project ? shellPaths?.project : shellPaths?.room;
  // A remote user is not told the host's paths.
  return untrusted ? undefined : project?.folder;
}

function platformOf({ workspace: { sandbox } }: Context): string | undefined {
  if (!sandbox) return PLATFORMS[process.platform] ?? process.platform;
  return sandbox.kind === "bubblewrap" || sandbox.kind === "container" ? "Linux" : undefined;
}

function sandboxOf({ workspace: { sandboxed, sandbox } }: Context): string {
  if (!sandboxed) return "none";
  if (sandbox?.network === undefined) return "on";
  return sandbox.network ? "on, with network" : "on, no network";
}

/** Reference material and not a part of the system prompt, so that a new branch keeps the provider's cache. */
export const environment: ContextSource = {
  name: "belay:environment",
  async load(ctx) {
    const { project, sandboxed } = ctx.workspace;
    // A turn with nothing to answer is refused, and this must not count as something to answer.
    if ((!project && !sandboxed) || (ctx.turnId && !ctx.messages.length)) return undefined;
    const facts = {
      Folder: folderOf(ctx),
      Platform: platformOf(ctx),
      Git: project?.folder && (await (await import("./git-branch.ts")).describeCheckout(project.folder)),
      Sandbox: sandboxOf(ctx),
    };
    return Object.entries(facts)
      .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
      .join("\n");
  },
};
