/** What the tap does to a tool's call. `recorded` changes nothing, and keeps the result for a later replay. */
export type CallChange =
  | { kind: "recorded" | "arguments-emptied" | "arguments-shifted" | "result-lost" | "exception-thrown" }
  | { kind: "parameter-dropped"; parameter: string }
  | { kind: "plausible-success"; result: unknown };

export interface MutantOrder {
  tool: string;
  change: CallChange;
}

/** The tap's word that it made the change. */
export interface Receipt {
  result?: unknown;
}

/** The tools that a plugin is to leave out of its manifest, and those that it is not to register. */
export interface LoadMutants {
  undeclared: string[];
  unregistered: string[];
}
