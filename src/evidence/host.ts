/** What the diagnosis may know of the host. */
export interface HostFacts {
  name: string;
  version: string;
  /** Such as "OpenClaw 2026.9.6". */
  label: string;
  dropsUndeclaredTools: boolean;
  /** It adds a missing `items` or `properties` to a schema before a provider sees it. */
  completesSchemas: boolean;
  /** Whether a line of its log says why it left a tool out. */
  isToolComplaint(line: string): boolean;
  wording: HostWording;
}

/** The names and fixes that are particular to a host. */
export interface HostWording {
  manifest: string;
  /** Adds `missing` to a manifest that now declares `declared`. */
  declareTools(missing: string[], declared: string[] | undefined): string;
  undeclareTool(name: string): string;
  toolShape: string;
  executeSignature: string;
  resultShape: string;
  flagFailure: string;
  grantTool(name: string): string;
}
