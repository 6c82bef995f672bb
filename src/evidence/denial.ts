import { unique } from "../system/values.ts";

/** Something that the confinement kept the code under test from doing. */
export interface Denial {
  act: "read" | "write" | "connect" | "start" | "signal";
  /** A path, a host, a program or a process. */
  target: string;
}

/** What the kernel was seen to refuse in a run's own trial. */
export const protections = ["files", "permissions", "network", "signals", "daemons"] as const;
export type Protection = (typeof protections)[number];

export type Enforcement = {
  method: "landlock" | "sandbox-exec" | "none";
  /** The version of Landlock's interface. */
  abi?: number;
  enforced: Protection[];
};

const DENIALS_KEPT = 20;

/** The list with one more denial. It stays short, and has no path beside one that leads to it. */
export function withDenial(denials: Denial[] = [], { act, target }: Denial): Denial[] {
  const isAround = (one: string, other: string): boolean => `${other}/`.startsWith(`${one}/`);
  const isNew =
    denials.length < DENIALS_KEPT &&
    !denials.some((each) => isAround(each.target, target) || isAround(target, each.target));
  return isNew ? [...denials, { act, target }] : denials;
}

/** A sentence that names what was denied, and the settings that would allow it. */
export function describeDenials(denials: Denial[]): string {
  const shown = denials.slice(0, 3);
  const acts = shown.map(({ act, target }) => `${act === "connect" ? "connect to" : act} ${target}`);
  const more = denials.length > shown.length ? ", among other things" : "";
  const settings = unique(shown.flatMap((denial) => settingFor(denial) ?? []));
  const remedy = settings.length > 0 ? ` The setting ${settings.join(" or ")} would allow that.` : "";
  return `The confinement did not let it ${acts.join(", or ")}${more}.${remedy}`;
}

/** As a call's evidence has them. */
export function hostsApart(all: Denial[] = []): { denials: Denial[]; blockedHosts: string[] } {
  const hosts = all.filter((denial) => settingFor(denial) === "allowHosts");
  return { denials: all.filter((denial) => !hosts.includes(denial)), blockedHosts: hosts.map(({ target }) => target) };
}

function settingFor({ act, target }: Denial): string | undefined {
  if (act === "start") return "allowPrograms";
  if (act === "signal" || target === UDP || target === ABSTRACT_SOCKET) return undefined;
  return target.startsWith("/") ? "allowPaths" : "allowHosts";
}

/** Targets that no setting opens. */
export const UDP = "a UDP socket";
export const ABSTRACT_SOCKET = "an abstract Unix socket";
