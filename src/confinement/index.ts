import { join, resolve } from "node:path";
import { type Enforcement, protections } from "../evidence/denial.ts";
import { findSettingsFile, type Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { shareFolder, writeJson } from "../system/files.ts";
import { expandHome, realPathOf } from "../system/paths.ts";
import { portsOfFamily } from "../system/ports.ts";
import type { Command } from "../system/processes.ts";
import { confinedBy } from "./method.ts";
import type { Policy } from "./policy.ts";
import { type ProvenMethod, provenMethod, UNCONFINED } from "./proof.ts";
import { codeAt, projectAround } from "./readable.ts";

/** What one process needs, beyond the scratch folder, the project and what the user has opened. */
export type Needs = Partial<Omit<Policy, "family" | "programs">> & {
  /** It is started through scripts that cannot be listed, so the guard alone keeps it to the allowed programs. */
  startsByScripts?: boolean;
};

/** What a tap must know of the confinement around it. */
export interface GuardDuties {
  /** Where the code under test may write. */
  writable: string[];
  /** Present where the kernel leaves the network to the guard. These may start, beside the host's runtime. */
  allowedPrograms?: string[];
  /** Present in a suite, whose tests may run servers. The kernel knows their ports, or else this file lists them. */
  testPorts?: "kernel" | { file: string };
}

type RunKind = "check" | "suite" | "attached";

/** How the processes of one run are confined. */
export class Confinement {
  readonly enforcement: Enforcement;
  readonly duties: GuardDuties;
  readonly #method: ProvenMethod;
  readonly #settings: Settings;

  /** Throws unless files can be protected here, or the user has waived that. The kit starts no attached host. */
  static async start(settings: Settings, scratch: string, kind: RunKind): Promise<Confinement> {
    return new Confinement(kind === "attached" ? UNCONFINED : await provenMethod(), settings, scratch, kind);
  }

  private constructor(method: ProvenMethod, settings: Settings, scratch: string, kind: RunKind) {
    const { isSupervised, ...enforcement } = method;
    const testPorts = isSupervised ? "kernel" : { file: join(scratch, "test-ports.json") };
    shareFolder(scratch);
    this.#method = method;
    this.#settings = settings;
    this.enforcement = enforcement;
    this.duties = {
      writable: [scratch, ...openedPaths(settings)],
      allowedPrograms: isSupervised ? undefined : settings.allowPrograms,
      testPorts: kind === "suite" ? testPorts : undefined,
    };
  }

  /**
   * Whether no way leads to real data. Only then may a tool be given the ids that another has returned, its further
   * actions, or an approval.
   */
  get isSealed(): boolean {
    const { allowPaths, allowHosts, services } = this.#settings;
    const opened = [allowPaths, allowHosts, Object.keys(services), this.duties.allowedPrograms ?? []];
    return this.enforcement.method !== "none" && opened.flat().length === 0;
  }

  confine(command: Command, { reads = [], writes = [], hosts = [], startsByScripts, ...rest }: Needs): Command {
    const { root, allowHosts, allowPrograms } = this.#settings;
    // Many a program is started through a shell, which can start no other. On macOS, sh hands over to bash.
    const shell = allowPrograms.length > 0 ? ["/bin/sh", "/bin/bash"] : [];
    return confinedBy(this.#method, command, {
      ...rest,
      reads: [...(findSettingsFile(root) ? codeAt(root) : projectAround(root)), ...reads],
      writes: [...this.duties.writable, ...writes],
      hosts: [...allowHosts, ...hosts],
      programs: startsByScripts ? undefined : [...allowPrograms, ...shell],
      // A test's own servers run in Playwright's processes.
      family: this.duties.testPorts ? process.pid : undefined,
    });
  }

  /** Where this system gives less than the whole. */
  caveats(): string[] {
    const { method, enforced } = this.enforcement;
    if (method === "none")
      return ["The run was not confined, so the code under test could reach all that its user can."];
    const open = protections.filter((protection) => !enforced.includes(protection));
    if (open.length === 0) return [];
    const guard = this.duties.allowedPrograms ? " The network guard held, and only allowed programs could start." : "";
    return [`This system enforces the confinement of ${enforced.join(", ")}, and not of ${open.join(", ")}.${guard}`];
  }

  beforeTurn(): void {
    const { testPorts } = this.duties;
    if (typeof testPorts === "object") writeJson(testPorts.file, portsOfFamily(process.pid));
  }
}

/** For an installer, which needs the network and any program, and may run a stranger's scripts. */
export async function confineInstaller(command: Command, paths: Pick<Policy, "reads" | "writes">): Promise<Command> {
  return confinedBy(await provenMethod(), command, { ...paths, hosts: ["*"] });
}

function openedPaths({ root, allowPaths }: Settings): string[] {
  return allowPaths.map((given) => {
    const path = resolve(root, expandHome(given));
    const real = realPathOf(path);
    if (!real) throw new UsageError(`allowPaths names ${path}, which does not exist. Make it, or name its folder.`);
    return real;
  });
}
