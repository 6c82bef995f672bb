import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { expandHome } from "../system/paths.ts";
import { attempt } from "../system/values.ts";
import { attachmentVariables } from "./attachment.ts";
import { readDotEnv } from "./dot-env.ts";
import { formsSchema, numberText, secondsText } from "./schema.ts";
import { validate } from "./validate.ts";

export const DEFAULT_REPORT_FOLDER = "dispatch-report";

const path = z.string().transform((value) => resolve(expandHome(value)));
const nameOrPath = z.string().trim().transform(expandHome);

const environmentSchema = attachmentVariables.extend({
  OPENCLAW_VERSION: nameOrPath.optional(),
  GPTME_VERSION: nameOrPath.optional(),
  DISPATCH_PROBE_DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "expected a URL such as postgres://user:password@host:5432/database")
    .optional(),
  DISPATCH_PROBE_CACHE: path.default(defaultCache),
  DISPATCH_PROBE_NODE: nameOrPath.optional(),
  DISPATCH_PROBE_PYTHON: nameOrPath.optional(),
  DISPATCH_PROBE_FORMS: formsSchema.optional(),
  DISPATCH_PROBE_STABLE_SECONDS: numberText.pipe(z.number().min(0).max(3600)).optional(),
  DISPATCH_PROBE_DEADLINE_SECONDS: secondsText.optional(),
  /** The kit sets it for a run that is to show what depends on the time. */
  DISPATCH_PROBE_CLOCK_SHIFT_MS: numberText.optional(),
});

export type Environment = z.output<typeof environmentSchema>;

/** Puts the project's `.env` into `process.env`, for the settings file and the services, and gives the kit's variables. */
export function loadEnvironment(root: string): Environment {
  Object.assign(process.env, variablesOf(root));
  return readEnvironment(root);
}

export function readEnvironment(root: string): Environment {
  const given = Object.entries(variablesOf(root)).filter(([, value]) => value?.trim());
  return validate(environmentSchema, Object.fromEntries(given), "the environment");
}

/** Where the report goes. It reads the one variable, and so works with settings that do not load. */
export function reportFolderIn(root: string): string {
  const chosen = (attempt(() => variablesOf(root)) ?? process.env).DISPATCH_PROBE_REPORT_DIR;
  return chosen?.trim() ? resolve(expandHome(chosen)) : resolve(root, DEFAULT_REPORT_FOLDER);
}

/** Real variables win over the file's. */
function variablesOf(root: string): NodeJS.ProcessEnv {
  return { ...readDotEnv(root), ...process.env };
}

function defaultCache(): string {
  const caches = process.platform === "darwin" ? join(homedir(), "Library", "Caches") : join(homedir(), ".cache");
  return join(expandHome(process.env.XDG_CACHE_HOME || caches), "dispatch-probe");
}
