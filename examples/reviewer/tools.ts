import { defineTool } from "belay-harness";
import { z } from "zod";
import { bundlePullRequest } from "./github.ts";

/** What the GitHub channel says of the comment's place. A caller of the API can set it too, so it is checked. */
const PullRequest = z.object({
  kind: z.literal("pull_request"),
  repository: z.string().regex(/^[\w-]+\/[\w.-]+$/),
  number: z.number().int().positive(),
});

/** Without the `core.quotePath` line, git shows a Chinese file name as octal codes. */
const UNPACK = `set -e
rm -rf repo
git init --quiet repo
cd repo
git config core.quotePath false
git fetch --quiet ../pull.bundle base:base pull:pull
rm ../pull.bundle
git checkout --quiet pull
if git merge-base --is-ancestor HEAD base; then echo "It has been merged, so base has its commits too."; fi
git log --oneline --max-count=30 base..HEAD
git diff --stat --stat-count=100 base...HEAD`;

const checkOutPullRequest = defineTool({
  name: "check_out_pull_request",
  description:
    "Replace repo/ with the pull request's latest commit. The branch `base` is what it would be merged into.",
  // The model chooses nothing, so it cannot point the token at another repository.
  input: z.object({}),
  effect: "idempotent",
  async run(_args, { extra, workspace, signal }) {
    const pull = PullRequest.safeParse(extra.channel?.details).data;
    if (!pull) throw new Error("This conversation is not on a pull request, so there is nothing to check out.");
    await workspace.write("pull.bundle", await bundlePullRequest(pull.repository, pull.number, signal));
    const { exitCode, output } = await workspace.exec(UNPACK, { timeoutMs: 120_000, signal });
    if (exitCode !== 0) throw new Error(`The checkout failed: ${output}`);
    return `Pull request ${pull.number} is in repo/.\n${output}`;
  },
});

export default [checkOutPullRequest];
