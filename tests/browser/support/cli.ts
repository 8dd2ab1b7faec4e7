// The command line, which the page must agree with.

import { execFileSync } from "node:child_process";

export const CLI = process.env.MILSCOPE_CLI;

/** Runs it on the CPU in a folder, and gives what it prints. */
export const cli = (cwd: string, ...args: string[]): string => run(cwd, ...args, "--device=cpu");

/** Likewise, for a command that computes on no device. */
export function run(cwd: string, ...args: string[]): string {
  return execFileSync(CLI ?? "", args, {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1e8,
  });
}
