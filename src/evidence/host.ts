import type { ShownCrash } from "./call.ts";
import type { Form } from "./forms.ts";

/** What the diagnosis may know of the host. */
export interface HostFacts {
  name: string;
  version: string;
  /** Such as "OpenClaw 2026.9.6". */
  label: string;
  dropsUndeclaredTools: boolean;
  /** It adds a missing `items` or `properties` to a schema before a provider sees it. */
  completesSchemas: boolean;
  /** The forms in which a provider sees a schema. Default: all. */
  schemaForms?: Form[];
  /** Whether a line of its log says why it left a tool out. */
  isToolComplaint(line: string): boolean;
  wording: HostWording;
}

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
