import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startGitHub } from "../../src/channels/github/stand-in.fixture.ts";
import { started, watch } from "../../src/channels/serve.fixture.ts";
import { folder, startBelay } from "../../src/cli/belay.fixture.ts";
import { noBubblewrap } from "../../src/environments/back-ends.fixture.ts";
import { listen, mockProvider } from "../../test/mock-provider.ts";

/** A private repository over HTTP. Pull request 12 goes into `release`, 13 has no trial merge, and 15 is merged. */
async function serveRepository(credentials: string) {
  const cwd = folder({ "rate.sh": "echo 1200\n", "test.sh": 'test "$(sh rate.sh)" = 1200 || echo FAIL\n' });
  const script = `git init -qb main && git config user.name Test && git config user.email test@example.com
    git add . && git commit -qm Start
    git switch -qc release && touch 备注 && git add . && git commit -qm "Add notes"
    git switch -qc raise && echo "echo 1400" > rate.sh && git commit -qam "Raise the rate"
    git update-ref refs/pull/12/head raise && git update-ref refs/pull/13/head raise
    git update-ref refs/pull/12/merge $(git commit-tree -p release -p raise -m Merge raise^{tree})
    git update-ref refs/pull/15/head main
    git switch -q main && git update-server-info`;
  execFileSync("sh", ["-ec", script], { cwd });
  return listen(({ url, headers }, response) => {
    const file = join(cwd, url.replace("/port/ships.git", ".git").split("?")[0]);
    if (headers.authorization !== `Basic ${credentials}`) response.writeHead(401).end();
    else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
}

test.skipIf(noBubblewrap)(
  "it checks out a pull request, runs its test and answers, and the token stays outside",
  async () => {
    const github = await started(startGitHub());
    const { token, secret, baseURL } = github.settings;
    const credentials = btoa(`x-access-token:${token}`);
    const repository = await serveRepository(credentials);
    const secrets = folder({ token: `${token}\n` });
    const checkOut = { calls: [{ name: "check_out_pull_request" }] };
    const command = "sh test.sh; env; cat .git/config .git/FETCH_HEAD";
    const repeatResult = ({ messages }) => messages.at(-1).content;
    const mock = await mockProvider([
      ...[checkOut, { calls: [{ name: "execute", args: { command, cwd: "repo" } }] }, "The test fails at rate.sh:1."],
      ...Array.from({ length: 5 }, () => [checkOut, repeatResult]).flat(),
    ]);

    const cwd = folder();
    for (const path of ["belay.yaml", "tools.ts", "github.ts", "workspace/AGENTS.md"]) {
      cpSync(join(import.meta.dirname, path), join(cwd, path));
    }
    const yaml = readFileSync(join(cwd, "belay.yaml"), "utf8").replace("YOUR_LOGIN", "ana");
    writeFileSync(join(cwd, "belay.yaml"), yaml.replace("kind: github", `$&\n    baseURL: ${baseURL}`));
    const env = {
      GITHUB_SERVER_URL: `${repository.url}/`,
      GITHUB_TOKEN_FILE: join(secrets, "token"),
      GITHUB_WEBHOOK_SECRET: secret,
      REVIEWER_KEY: "admin-0123456789abcdef0123456789",
    };
    const server = startBelay(["serve", "--port", "0", "--model", "mock", "--base-url", mock.baseURL], { cwd, env });
    github.webhookUrl = `${await server.printed(/http:\S+(?=\n)/)}/v1/channels/github`;
    async function mention(number: string, pull_request?: object) {
      const event = github.comment({ from: "ana", text: "please review", group: number });
      expect(await github.send("issue_comment", { ...event, issue: { ...event.issue, pull_request } })).toBe(200);
    }

    await mention("12", {});
    await watch(github).shows("The test fails", "12");
    const [checkedOut, ran] = [1, 2].map((index) => repeatResult(mock.requests[index]));
    expect(checkedOut).toMatch(/Raise the rate\n rate\.sh \| 2 \+-\n 1 file changed/);
    expect(ran).toMatch(/^FAIL\n.*PWD=\/workspace\/repo.*pull\.bundle/s);

    await mention("12", {});
    await watch(github).shows("1 file changed", "12");
    await mention("13", {});
    expect((await watch(github).shows("2 files changed", "13")).text).toContain("备注");
    await mention("14");
    await watch(github).shows("not on a pull request", "14");
    await mention("15", {});
    await watch(github).shows("It has been merged", "15");
    repository.close();
    await mention("16", {});
    await watch(github).shows("Git could not fetch port/ships", "16");

    for (const hidden of [token, credentials]) expect(JSON.stringify(mock.requests)).not.toContain(hidden);
    // The rooms and the store. grep exits 1 if it finds nothing.
    expect(spawnSync("grep", ["-rF", "-e", token, "-e", credentials, cwd]).status).toBe(1);
  },
);
