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

export interface Enforcement {
  method: "landlock" | "sandbox-exec" | "none";
  /** The version of Landlock's interface. */
  abi?: number;
  enforced: Protection[];
}

const DENIALS_KEPT = 20;

/** Adds a denial to a list that stays short and has each once. */
export function noteDenial(denials: Denial[], { act, target }: Denial): void {
  if (denials.length < DENIALS_KEPT && !denials.some((each) => each.act === act && each.target === target))
    denials.push({ act, target });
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

function settingFor({ act, target }: Denial): string | undefined {
  if (act === "start") return "allowPrograms";
  if (act === "signal" || target === UDP) return undefined;
  return target.startsWith("/") ? "allowPaths" : "allowHosts";
}

/** The target of any use of UDP, which no setting opens. */
export const UDP = "a UDP socket";
