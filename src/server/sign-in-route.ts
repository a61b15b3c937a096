import { html } from "hono/html";
import type { BelayAgent } from "../core/agent.ts";
import type { SignInResult } from "../core/credentials.ts";
import { hasCode } from "../core/errors.ts";

// A person's browser shows these pages, so they have English and Chinese.

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "cache-control": "no-store",
  // The address holds the code.
  "referrer-policy": "no-referrer",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
};

const NOT_SIGNED_IN = "Not signed in · 未登录";

async function page(status: number, title: string, english: string, chinese: string): Promise<Response> {
  const body = await html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>:root { color-scheme: light dark } body { max-width: 36em; margin: 20vh auto; padding: 0 1em; font: 16px/1.6 system-ui }</style>
<main><h1>${title}</h1><p>${english}</p><p lang="zh">${chinese}</p></main>
</html>`;
  return new Response(String(body), { status, headers: HEADERS });
}

/** It names the user, because whoever opened the link has given their account to that user. */
function resultPage(agent: string, { server, userId, error }: SignInResult): Promise<Response> {
  if (error) return page(200, NOT_SIGNED_IN, error, `未能登录 ${server}。如需使用，请再次向智能体提出。`);
  const user = userId === undefined ? ["its user", "其用户"] : [`the user "${userId}"`, `用户“${userId}”`];
  return page(
    200,
    "Signed in · 已登录",
    `${agent} can use your ${server} account for ${user[0]}. You can close this page. If that user is not you, take this access back in ${server}.`,
    `${agent} 可以为${user[1]}使用你的 ${server} 账号，此页面可以关闭。如果该用户不是你，请到 ${server} 撤销授权。`,
  );
}

/** Answers `GET /v1/oauth/callback`. The `state` is the only credential, and says whose sign-in it is. */
export async function signInResponse(agents: BelayAgent[], request: Request): Promise<Response> {
  const query = new URL(request.url).searchParams;
  const lapsed = "此链接已使用或已失效，请再次向智能体提出。";
  try {
    for (const agent of agents) {
      const result = await agent.finishSignIn?.(query);
      if (result) return await resultPage(agent.name, result);
    }
  } catch (error) {
    if (hasCode(error, "not_found")) return page(404, NOT_SIGNED_IN, error.message, lapsed);
    if (hasCode(error, "outcome_unknown"))
      return page(502, NOT_SIGNED_IN, error.message, "授权服务没有响应，请刷新此页面。");
    throw error;
  }
  return page(404, NOT_SIGNED_IN, "This server did not start that sign-in. Ask the agent again.", lapsed);
}
