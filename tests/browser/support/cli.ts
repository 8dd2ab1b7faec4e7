// The command line, which the page must agree with.

import { execFileSync } from "node:child_process";

export const CLI = process.env.MILSCOPE_CLI;

/** Runs it on the CPU in a folder, and gives what it prints. */
export function cli(cwd: string, ...args: string[]): string {
  return execFileSync(CLI ?? "", [...args, "--device=cpu"], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1e8,
  });
}
