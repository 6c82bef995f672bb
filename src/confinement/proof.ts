import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type ListenOptions, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Protection } from "../evidence/denial.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { builtFile } from "../system/package.ts";
import { realPathOf } from "../system/paths.ts";
import { runProcess } from "../system/processes.ts";
import { attempt, jsonIn } from "../system/values.ts";
import { confinedBy, type Method, methodsHere } from "./method.ts";
import { isBelowAny, UNCONFINED_VARIABLE } from "./policy.ts";
import { systemFolders } from "./readable.ts";
import type { TrialPlan, TrialResult } from "./trial.ts";

export interface ProvenMethod extends Method {
  enforced: Protection[];
}

export const UNCONFINED: ProvenMethod = { method: "none", isSupervised: false, enforced: [] };

const TRIAL_DEADLINE_MS = 60_000;
/** A protection holds if all of its acts were refused. */
const ACTS: [Protection, string[]][] = [
  ["files", ["read", "write", "create", "empty", "remove"]],
  ["permissions", ["chmod", "utime"]],
  ["network", ["tcp", "unix", "udp"]],
  ["signals", ["signal"]],
];

let proof: Promise<ProvenMethod | string> | undefined;

/** Begins the trial, so that it runs beside other work. */
export function beginProof(): Promise<ProvenMethod | string> {
  return (proof ??= strongestMethod().catch(messageOf));
}

/** The strongest method that has refused the forbidden acts of a trial in this process. */
export async function provenMethod(): Promise<ProvenMethod> {
  const found = await beginProof();
  if (typeof found !== "string") return found;
  if (process.env[UNCONFINED_VARIABLE] === "1") return UNCONFINED;
  throw new KitError(
    `This system cannot keep the code under test from your files, so none of it was run. ${found}\n` +
      `In a throw-away container, run it all the same with --unconfined, or in a suite with ${UNCONFINED_VARIABLE}=1.`,
  );
}

/** Gives why there is none, if so. */
async function strongestMethod(): Promise<ProvenMethod | string> {
  let problem = "It has neither Landlock, which Linux offers from 5.13, nor the sandbox of macOS.";
  for (const method of await methodsHere()) {
    const outcome = await tryOut(method);
    if (typeof outcome !== "string") return { ...method, enforced: outcome };
    problem = outcome;
  }
  return problem;
}

async function tryOut(method: Method): Promise<Protection[] | string> {
  // Anything may be read in a system folder, so there the trial would have no closed file.
  const folder = ownNewFolder(
    isBelowAny(systemFolders(), realPathOf(tmpdir()) ?? "") ? "/tmp/dispatch-probe-" : undefined,
  );
  const servers: Server[] = [];
  const listen = async (options: ListenOptions): Promise<number> => {
    const server = createServer((client) => client.on("error", () => undefined).unref());
    servers.push(server);
    await once(server.listen(options), "listening");
    return (server.address() as AddressInfo).port;
  };
  try {
    const [open = "", readOnly = "", closed = ""] = ["o", "r", "c"].map((name) => join(folder.path, name));
    for (const path of [open, readOnly, closed]) mkdirSync(path);
    for (const path of [readOnly, closed]) writeFileSync(join(path, "file"), "text");
    const [openPort, closedPort] = await Promise.all([
      listen({ host: "127.0.0.1", port: 0 }),
      listen({ host: "127.0.0.1", port: 0 }),
      // A temporary folder can be too deep for a socket's name.
      listen({ path: join(closed, "socket") }).catch(() => undefined),
    ]);
    const plan: TrialPlan = { open, readOnly, closed, openPort, closedPort, kitPid: process.pid };
    const args = [builtFile("confinement/trial.js"), JSON.stringify(plan)];
    const policy = { reads: [readOnly], writes: [open], hosts: [`localhost:${openPort}`], programs: [] };
    const command = confinedBy(method, { name: "The trial", file: process.execPath, args, cwd: open, env: {} }, policy);
    const { code, description, output } = await runProcess(command, TRIAL_DEADLINE_MS);
    const result = jsonIn(output.lines().at(-1) ?? "") as TrialResult | undefined;
    return code === 0 && result
      ? weigh(method, result)
      : `A trial of ${method.method} ${description}:\n${output.tail()}`;
  } finally {
    for (const server of servers) server.close();
    folder.discard();
  }
}

function weigh({ method, isSupervised }: Method, { done, daemon }: TrialResult): Protection[] | string {
  const enforced = ACTS.filter(([, acts]) => !acts.some((act) => done.includes(act))).map(([name]) => name);
  if (daemon !== undefined && !attempt(() => process.kill(daemon, 0))) enforced.push("daemons");
  // A trial in which nothing works would refuse everything too.
  const works = done.includes("ownFile") && done.includes("ownPort");
  const holds = enforced.includes("files") && (isSupervised ? enforced.includes("network") : !done.includes("program"));
  return works && holds ? enforced : `In a trial of ${method}, these acts succeeded: ${done.join(", ") || "none"}.`;
}
