import { existsSync, statSync } from "node:fs";
import { z } from "zod";
import { type FormChoice, formsSchema, secondsText } from "../settings/schema.ts";
import { validate } from "../settings/validate.ts";
import { UsageError } from "../system/errors.ts";
import { unique, wordsOf } from "../system/values.ts";
import type { OutputFlags } from "./output.ts";

export interface CheckFlags extends OutputFlags {
  openclaw?: string[];
  gptme?: string[];
  builtin?: string[];
  mcp?: string[];
  mcpConfig?: string;
  host?: string[];
  allowWrites?: boolean;
  openclawConfig?: string;
  forms?: FormChoice;
  baseline?: string;
  updateSnapshot?: boolean;
  openapi?: string[];
  tool?: string[];
  timeout?: number;
  strict?: boolean;
  watch?: boolean;
  standIn: boolean;
}

export type TypedCheckFlags = Omit<CheckFlags, "forms" | "timeout" | "builtin"> & {
  forms?: string;
  builtin?: string;
  timeout?: string;
};

const toolNames = z
  .string()
  .transform((list) => unique(list.split(",").map((name) => name.trim())))
  .pipe(z.array(z.string().min(1, "expected names of tools, separated by commas")));
const flagValues = z.object({
  "--forms": formsSchema.optional(),
  "--timeout": secondsText.optional(),
  "--builtin": toolNames.optional(),
});

type Flag = keyof CheckFlags;

const NOT_FOR_GPTME: Flag[] = ["openclaw", "openclawConfig", "mcp", "mcpConfig", "host", "allowWrites"];
const EXCLUSIONS: [flag: Flag, because: string, excluded: Flag[]][] = [
  ["watch", "follows the files that you edit", ["builtin", "openclawConfig"]],
  ["openclawConfig", "checks the servers of that installation", ["mcp", "mcpConfig", "host"]],
  ["updateSnapshot", "runs all tools of your own plugins afresh", ["watch", "tool", "openclawConfig"]],
];

/** Refuses wrong usage before the engine is imported, which takes longer than a usage error may. */
export function readCheckFlags(names: string[], typed: TypedCheckFlags): CheckFlags {
  const values = validate(
    flagValues,
    { "--forms": typed.forms, "--timeout": typed.timeout, "--builtin": typed.builtin },
    "the command line",
  );
  const flags = { ...typed, forms: values["--forms"], timeout: values["--timeout"], builtin: values["--builtin"] };
  const given = (...some: Flag[]): string | undefined =>
    some.flatMap((flag) => (flags[flag] === undefined ? [] : `--${wordsOf(flag).join("-")}`))[0];
  const [ofOpenClaw, ofGptme] = [given(...NOT_FOR_GPTME), given("gptme", "builtin")];
  if (ofOpenClaw && ofGptme)
    throw new UsageError(`${ofOpenClaw} has no meaning for gptme, so it cannot go with ${ofGptme}.`);
  for (const [flag, because, excluded] of EXCLUSIONS) {
    const [one, other] = [given(flag), given(...excluded)];
    if (one && other) throw new UsageError(`${one} ${because}, so leave out ${other}.`);
  }
  if (flags.watch) assertWatchable(names, flags);
  if (flags.openclawConfig !== undefined && names.length > 0)
    throw new UsageError(
      `--openclaw-config checks the plugins of that installation, so leave out ${names.join(", ")}.`,
    );
  return flags;
}

function assertWatchable(names: string[], { openclaw = [], gptme = [] }: CheckFlags): void {
  if (gptme.length > 1)
    throw new UsageError(`--watch keeps one release running, so give one --gptme, not ${gptme.join(" and ")}.`);
  if (openclaw.length > 1)
    throw new UsageError(`--watch keeps one gateway, so give one --openclaw, not ${openclaw.join(" and ")}.`);
  // A manifest stands for its folder.
  const other = names.find((name) => !existsSync(name) || !(statSync(name).isDirectory() || name.endsWith(".json")));
  if (other !== undefined) throw new UsageError(`--watch needs a plugin's folder, and ${other} is not a folder.`);
}
