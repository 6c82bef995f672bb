import { z } from "zod";
import { UsageError } from "../system/errors.ts";
import { jsonIn } from "../system/values.ts";
import type { App } from "./app.ts";

const url = z
  .url({ protocol: /^https?$/, error: "expected a URL such as http://127.0.0.1:18789" })
  .transform((given) => given.replace(/\/+$/, ""));
const service = z
  .strictObject({ url, gatewayUrl: url.optional() })
  .transform((given) => ({ url: given.url, gatewayUrl: given.gatewayUrl ?? given.url }));

/** The variables that attach the suites to a running stack. */
export const attachmentVariables = z.object({
  DISPATCH_PROBE_GATEWAY_URL: url.optional(),
  DISPATCH_PROBE_GATEWAY_TOKEN: z.string().trim().optional(),
  DISPATCH_PROBE_MODEL_URL: url.optional(),
  DISPATCH_PROBE_SERVICES: z
    .string()
    .transform(jsonIn)
    .pipe(z.record(z.string(), service, { error: 'expected JSON such as {"crm":{"url":"http://127.0.0.1:8080"}}' }))
    .optional(),
  DISPATCH_PROBE_CHANGE_CONFIG: z.stringbool().optional(),
});

const NEEDED = [
  "DISPATCH_PROBE_GATEWAY_URL",
  "DISPATCH_PROBE_GATEWAY_TOKEN",
  "DISPATCH_PROBE_MODEL_URL",
  "DISPATCH_PROBE_DATABASE_URL",
] as const;

export interface RunningStack {
  /** What takes the turns. */
  entry: { url: string; token: string } | { app: App };
  modelUrl: string;
  services: Record<string, z.output<typeof service>>;
  mayChangeConfig: boolean;
}

/** Half of the variables are an error: a run that quietly started its own stack would pass for one on the user's. */
export function runningStackOf(
  variables: z.output<typeof attachmentVariables> & { DISPATCH_PROBE_DATABASE_URL?: string },
  app?: App,
): RunningStack | undefined {
  if (!app && Object.keys(attachmentVariables.shape).every((name) => !Reflect.get(variables, name))) return undefined;
  const [url, token, modelUrl, databaseUrl] = NEEDED.map((name) => variables[name]);
  const { DISPATCH_PROBE_SERVICES: services = {}, DISPATCH_PROBE_CHANGE_CONFIG: mayChangeConfig = false } = variables;
  if (app && url)
    throw new UsageError("The settings have an app, so a run cannot also attach to DISPATCH_PROBE_GATEWAY_URL.");
  if (app && !modelUrl)
    throw new UsageError(
      "The settings have an app, so set DISPATCH_PROBE_MODEL_URL to the fake-Ollama that its gateway calls. Start one with  npx dispatch-probe fake-ollama",
    );
  const entry = app ? { app } : url && token && databaseUrl && { url, token };
  if (entry && modelUrl) return { entry, modelUrl, services, mayChangeConfig };
  const missing = NEEDED.filter((name) => !variables[name]);
  throw new UsageError(`To attach to a running stack, also set ${missing.join(", ")}.`);
}

/** Whether a run makes things in a stack of the user's, which it must take back however it ends. */
export function changesUsersStack(settings: { app?: App; environment: z.output<typeof attachmentVariables> }): boolean {
  return settings.app !== undefined || settings.environment.DISPATCH_PROBE_CHANGE_CONFIG === true;
}
