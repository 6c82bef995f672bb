import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Enforcement } from "../evidence/denial.ts";
import { builtFile } from "../system/package.ts";
import { ancestry, realPathOf } from "../system/paths.ts";
import type { Command } from "../system/processes.ts";
import { attempt, unique } from "../system/values.ts";
import { inSandbox, SANDBOX_EXEC } from "./macos.ts";
import { type Launch, LAUNCH_VARIABLE, type Policy, RESOLVER_VARIABLES } from "./policy.ts";
import { installOf, modulesAround, programChain, programFolders, systemFolders } from "./readable.ts";

/** One way to confine a process on this system. */
export interface Method extends Omit<Enforcement, "enforced"> {
  /** The launcher judges each connection, and names each denial. */
  isSupervised: boolean;
}

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
const LANDLOCK_VERSION = 1;
/** Without these, Python writes as it imports, and `git status` as it reads. */
const NO_IDLE_WRITES = { PYTHONDONTWRITEBYTECODE: "1", GIT_OPTIONAL_LOCKS: "0" };

/** The methods that this system may have, the strongest first. Only a trial shows whether one works. */
export async function methodsHere(): Promise<Method[]> {
  if (process.platform === "darwin")
    return existsSync(SANDBOX_EXEC) ? [{ method: "sandbox-exec", isSupervised: false }] : [];
  const { call } = await import("./linux/libc.ts");
  // The kit's own tests ask for less than the kernel has, to see what older and fenced-in kernels give.
  const { DISPATCH_PROBE_TEST_ABI = Infinity, DISPATCH_PROBE_TEST_FILES_ONLY } = process.env;
  const abi = Math.min(call("landlock_create_ruleset", 0, 0, LANDLOCK_VERSION), Number(DISPATCH_PROBE_TEST_ABI));
  const choices = abi < 1 ? [] : DISPATCH_PROBE_TEST_FILES_ONLY ? [false] : [true, false];
  return choices.map((isSupervised) => ({ method: "landlock", abi, isSupervised }));
}

/**
 * The command as the method runs it. The policy's paths may be missing or have links in them, and its programs are
 * names. It is completed with what any program needs.
 */
export function confinedBy({ method, abi = 0, isSupervised }: Method, command: Command, given: Policy): Command {
  const { file, args = [], cwd = process.cwd(), withChannel } = command;
  const env: NodeJS.ProcessEnv = { ...(command.env ?? process.env), ...NO_IDLE_WRITES };
  if (method === "none") return { ...command, env };
  const path = env.PATH ?? "";
  const programs = [file, process.execPath, ...(given.programs ?? [])].flatMap((name) => programChain(name, path, cwd));
  const kit = [builtFile(""), ...modulesAround(builtFile(""))];
  const needed = [
    ...systemFolders(),
    ...programFolders(process.env.PATH ?? ""),
    ...programs.flatMap(installOf),
    ...kit,
  ];
  const policy: Policy = {
    ...given,
    reads: outermost([...needed, ...given.reads, ...certificatesIn(process.env)]),
    writes: outermost([...DEVICES, ...given.writes]),
    unreported: outermost(given.unreported ?? []),
    programs: isSupervised || !given.programs ? undefined : outermost([...programs, ...loaders()]),
  };
  if (method === "sandbox-exec") return inSandbox({ ...command, env }, policy);

  const launch: Launch = {
    file,
    args,
    env: isSupervised ? { ...env, ...RESOLVER_VARIABLES } : env,
    descriptors: withChannel ? 4 : 3,
    policy,
    abi,
    isSupervised,
    kitPid: process.pid,
  };
  const launcher = builtFile("confinement/linux/launcher.js");
  return { ...command, file: process.execPath, args: [launcher], env: { [LAUNCH_VARIABLE]: JSON.stringify(launch) } };
}

/** The real paths, without those that lie in another. */
function outermost(paths: string[]): string[] {
  const real = new Set(unique(paths).flatMap((path) => realPathOf(path) ?? []));
  return [...real].filter((path) => path === "/" || !ancestry(dirname(path)).some((folder) => real.has(folder)));
}

function certificatesIn(env: NodeJS.ProcessEnv): string[] {
  const names = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
  return names.flatMap((name) => env[name] ?? []);
}

/** To Linux, the dynamic loader is a program that every other one starts. */
function loaders(): string[] {
  return attempt(() => readFileSync("/proc/self/maps", "utf8").match(/\/\S*\/ld-[^\s/]+$/gm)) ?? [];
}
