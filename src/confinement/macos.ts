import { hostIn, isLoopback } from "../evidence/allowance.ts";
import type { Command } from "../system/processes.ts";
import type { Policy } from "./policy.ts";

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Users' names, the log, notifications and trust in certificates. Others could start a program outside the sandbox. */
const SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.system.notification_center",
  "com.apple.system.logger",
  "com.apple.logd",
  "com.apple.bsd.dirhelper",
  "com.apple.FSEvents",
  "com.apple.trustd.agent",
];

/** The command under the system's sandbox. Paths go in as parameters, so no character in them can change the profile. */
export function inSandbox(command: Command, { reads, writes, programs, hosts }: Policy): Command {
  const paths: string[] = [];
  const below = (list: string[]): string => list.map((path) => `(subpath (param "P${paths.push(path)}"))`).join(" ");
  // The sandbox tells loopback from the rest, and no other host from another. The network guard does that.
  const isLocal = hosts.every((entry) => isLoopback(hostIn(entry)));
  const profile = [
    "(version 1)",
    "(deny default)",
    "(allow process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm-read* system-socket)",
    "(allow signal process-info* (target same-sandbox))",
    `(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(" ")})`,
    `(allow file-read* file-map-executable (literal "/") (subpath "/dev/fd") ${below([...reads, ...writes])})`,
    `(allow file-write* file-ioctl (subpath "/dev/fd") ${below(writes)})`,
    `(allow process-exec ${programs ? below(programs) : ""})`,
    '(allow network-bind network-inbound (local ip "*:*"))',
    `(allow network-bind network-inbound network-outbound ${below(writes)})`,
    `(allow network-outbound (remote tcp "${isLocal ? "localhost" : "*"}:*"))`,
    isLocal ? "" : '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
  ];
  const parameters = paths.flatMap((path, index) => ["-D", `P${index + 1}=${path}`]);
  const args = [...parameters, "-p", profile.join("\n"), "--", command.file, ...(command.args ?? [])];
  return { ...command, file: SANDBOX_EXEC, args };
}
