import { execaSync } from "execa";

/** Megabytes resident in a process and its descendants, leaving out a gateway and all that it has started. */
export function kitMemory(rootPid: number): number {
  const rows = execaSync("ps", ["-A", "-o", "pid=,ppid=,rss=,args="], { lines: true }).stdout.map((line) => {
    const [pid, parent, kilobytes, ...command] = line.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), kilobytes: Number(kilobytes), command: command.join(" ") };
  });
  const sum = (members: typeof rows): number =>
    members
      .filter(({ command }) => !/^openclaw|openclaw\.mjs gateway/.test(command))
      .reduce((total, { pid, kilobytes }) => total + kilobytes + sum(rows.filter(({ parent }) => parent === pid)), 0);
  return sum(rows.filter(({ pid }) => pid === rootPid)) / 1024;
}
