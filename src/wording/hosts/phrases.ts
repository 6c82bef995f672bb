import type { ShownCrash } from "../../evidence/call.ts";
import type { Cause } from "../../evidence/cause.ts";

export type Explanation = [what: string, fix: string];

/** The words for each kind of cause. `host` is such as "OpenClaw 2026.9.6". */
export type Phrases<Some extends Cause, Words> = {
  [Kind in Some["kind"]]: Words | ((cause: Some & { kind: Kind }, host: string) => Words);
};

/** The names and fixes that are particular to a host. */
export interface HostWording {
  /** What a tool can take down, such as "the gateway". */
  process: string;
  /** How a tool, and a plugin's other code, avoid that. */
  keepAlive: Record<"tool" | "plugin", string>;
  /** The fix for an error in a plugin's language, while it loads or in a call. `crash` is absent if only words are known. */
  fixFor(message: string, during: "load" | "call", crash: ShownCrash | undefined): string | undefined;
  manifest: string;
  /** Adds `missing` to a manifest that now declares `declared`. */
  declareTools(missing: string[], declared: string[] | undefined): string;
  undeclareTool(name: string): string;
  toolShape: string;
  executeSignature: string;
  resultShape: string;
  /** Absent if a tool has no way to flag a failure. */
  flagFailure?: string;
  grantTool(name: string): string;
}
