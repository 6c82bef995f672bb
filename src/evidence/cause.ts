// Why something went wrong, as an adapter saw it. `said` quotes the host, and `got` is what arrived in an answer's place.

export type Cause = Dropping | LostAnswer | Omitting | Misrouting | LostResult | Obstacle;

/** Why a hook, command, service, route, method or skill is never run. */
export type Dropping =
  /** `refused-once`: it ran all the same, or is also registered in another way. */
  | { kind: "refused" | "refused-once"; over: Objection; name: string; said: string; successors?: string[] }
  | { kind: "not-granted"; setting: string }
  | { kind: "no-function"; member: "start" | "handler" }
  | { kind: "route-answered-by-host" | "answered-by-host"; got: string }
  | { kind: "no-such-event"; event: string; known: string[] }
  | { kind: "replaced"; by: string }
  | { kind: "no-skill-file"; path: string }
  | { kind: "not-held"; said?: string }
  | { kind: "not-declared"; key: string; name: string }
  | { kind: "never-imported" | "registered-late" | "only-in-full-copy" | "partly-in-full-copy" | "unknown-event" }
  | { kind: "taken-for-skill" | "skill-name-taken" | "path-has-parameters" | "takes-no-arguments" };

/** What the host has against a handler that it refuses. */
export type Objection =
  | `hook-${"unknown" | "is-event" | "is-typed" | "may-not-inject"}`
  | `command-${"name" | "shape" | "field"}`
  | `route-${"auth" | "overlap" | "shape"}`
  | `skill-${"file" | "place" | "front-matter"}`
  | "service-shape"
  | "engine-unfit"
  | "name-taken";

/** Why what a handler returned did not arrive. */
export type LostAnswer =
  | { kind: "not-for-prompt" | "bare-for-prompt" | "other-hook's-field" | "not-in-prompt"; field: string; text: string }
  | { kind: "fields-unread"; fields: string[]; known: string[] }
  | { kind: "not-a-reply"; fields: string[]; got: string }
  | { kind: "empty-reply" | "text-not-passed-on" | "result-first" | "not-json"; got: string }
  | { kind: "not-a-message"; got: string }
  | { kind: "overran"; said: string }
  | { kind: "other-shape"; wanted: string; got: string }
  | { kind: "promise-not-awaited" };

/** Why a tool that a plugin defines or a server lists is not offered. */
export type Omitting =
  | { kind: "import-failed"; module?: string; error: string }
  /** `spec-in-source`: only the source shows it, and no module was seen to hold it. */
  | { kind: "spec-not-found" | "spec-in-source"; tool: string; file: string; where: SpecPlace }
  | { kind: "name-taken"; tool: string; by: string; of?: string; blockType?: string }
  | { kind: "no-execute"; tool: string }
  | { kind: "listed-twice" | "needs-task" | "listed-in-vain"; tool: string }
  | { kind: "only-by-parent" }
  | AgentLoss
  /** The host went on past an error of an entry point, or in registering. `given-up-here`: elsewhere it may not occur. */
  | { kind: "given-up" | "given-up-here"; entryPoint?: string; error: string }
  /** The tool, the host or the user means it. */
  | { kind: "unavailable"; reason: string };

export type AgentLoss =
  | { kind: "later-page" | "left-out" | "task-not-run"; tool: string }
  | { kind: "name-merged"; tool: string; other: string };

export type SpecPlace = "no-package" | "only-init" | "private-module" | "not-at-top" | "never-imported";

/** Why a call, or a part of its input, does not get to the tool in one form. */
export type Misrouting =
  | { kind: "loaded-after-ipython" | "no-block-type"; tool: string }
  | { kind: "odd-block-type"; tool: string; blockType: string }
  | { kind: "no-parameters" | "input-in-kwargs" | "input-in-text" | "words-joined" };

/** What the protocol makes a client lose of a server's result. */
export type LostResult =
  | { kind: "invalid-result" | "against-output-schema"; issue: string }
  | { kind: "no-content" | "noise-on-line"; text: string }
  | { kind: "empty-content" | "only-binary" };

/** What stands in the way of a whole plugin, or keeps a tool from an agent. */
export type Obstacle =
  | { kind: "not-listed"; item: string; list: string }
  | { kind: "other-value"; setting: string; wanted: string | boolean }
  | { kind: "hard-link" | "world-writable" | "taken-for-bundle"; file: string }
  | { kind: "package-not-json" | "package-has-mark" | "package-entries" | "symbolic-link" }
  | { kind: "rules-combined" | "config-refused" }
  | { kind: "invalid-tool"; tool: string; field: string }
  | { kind: "other-transport"; transport: string }
  | { kind: "variables-withheld"; names: string[] }
  | {
      kind:
        | "not-fetched"
        | "code-missing"
        | "no-list"
        | "not-reached"
        | "noise-on-output"
        | "bad-framing"
        | "not-connected";
    }
  | { kind: "null-cursor" | "invalid-list" | "dangling-reference" | "slow-list" | "lost-by-agent" };
