import { readFileSync } from "node:fs";

function peakBytes() {
  // On Linux, maxRSS starts from that of the parent process.
  if (process.platform !== "linux") return process.resourceUsage().maxRSS * 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) * 1024;
}

/** What this process has used so far: user and system time on all its threads, and its peak resident size. */
export function usage() {
  const { user, system } = process.cpuUsage();
  return { cpuMs: (user + system) / 1000, peakBytes: peakBytes() };
}
