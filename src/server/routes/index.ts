import { adminListRoutes } from "./admin-lists.ts";
import { adminUserRoutes } from "./admin-users.ts";
import { approvalRoutes } from "./approvals.ts";
import { credentialRoutes } from "./credentials.ts";
import { editRoutes } from "./edits.ts";
import { fileRoutes } from "./files.ts";
import { listRoutes } from "./lists.ts";
import type { Route } from "./route.ts";
import { sessionRoutes } from "./sessions.ts";
import { signalRoutes } from "./signals.ts";
import { turnRoutes } from "./turns.ts";

export const AGENT_PATH = "/v1/agents/{agent}";

export const routes: Route[] = [
  ...listRoutes,
  ...sessionRoutes,
  ...turnRoutes,
  ...editRoutes,
  ...approvalRoutes,
  ...signalRoutes,
  ...fileRoutes,
  ...credentialRoutes,
  ...adminListRoutes,
  ...adminUserRoutes,
];
