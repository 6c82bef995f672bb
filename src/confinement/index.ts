import { join, resolve } from "node:path";
import type { Enforcement } from "../evidence/denial.ts";
import type { Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { writeJson } from "../system/files.ts";
import { expandHome, realPathOf } from "../system/paths.ts";
import { portsOfFamily } from "../system/ports.ts";
import type { Command } from "../system/processes.ts";
import { confinedBy } from "./method.ts";
import type { Policy } from "./policy.ts";
import { type ProvenMethod, provenMethod } from "./proof.ts";
import { projectAround } from "./readable.ts";

/** What one process needs, beyond the scratch folder, the project and what the user has opened. */
export type Needs = Partial<Omit<Policy, "family">>;

/** What a tap must know of the confinement around it. */
export interface GuardDuties {
  /** Where the code under test may write. */
  writable: string[];
  /** Present where the kernel leaves the network to the guard. These may start, beside the host's runtime. */
  allowedPrograms?: string[];
  /** Present there in a suite. It lists the loopback ports of the tests' own servers. */
  ownPortsFile?: string;
}

/** How the processes of one run are confined. */
export class Confinement {
  readonly enforcement: Enforcement;
  readonly duties: GuardDuties;
  readonly #method: ProvenMethod;
  readonly #settings: Settings;
  readonly #isSuite: boolean;

  /** Throws unless files can be protected here, or the user has waived that. */
  static async start(settings: Settings, scratch: string, isSuite: boolean): Promise<Confinement> {
    return new Confinement(await provenMethod(), settings, scratch, isSuite);
  }

  private constructor(method: ProvenMethod, settings: Settings, scratch: string, isSuite: boolean) {
    const { isSupervised, ...enforcement } = method;
    this.#method = method;
    this.#settings = settings;
    this.#isSuite = isSuite;
    this.enforcement = enforcement;
    this.duties = {
      writable: [scratch, ...openedPaths(settings)],
      allowedPrograms: isSupervised ? undefined : settings.allowPrograms,
      ownPortsFile: isSuite && !isSupervised ? join(scratch, "own-ports.json") : undefined,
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

  confine(command: Command, { reads = [], writes = [], hosts = [], programs = [], ...rest }: Needs): Command {
    const { root, allowHosts, allowPrograms } = this.#settings;
    return confinedBy(this.#method, command, {
      ...rest,
      reads: [...projectAround(root), ...reads],
      writes: [...this.duties.writable, ...writes],
      hosts: [...allowHosts, ...hosts],
      programs: [...allowPrograms, ...programs],
      // A test's own servers run in Playwright's processes.
      family: this.#isSuite ? process.pid : undefined,
    });
  }

  beforeTurn(): void {
    const { ownPortsFile } = this.duties;
    if (ownPortsFile) writeJson(ownPortsFile, portsOfFamily(process.pid));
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
