import { isSecretName, redactText, secretsIn, urlPasswordsIn } from "../evidence/secrets.ts";
import type { Host, Plugin } from "../hosts/host.ts";
import type { RunContext } from "../hosts/session.ts";
import type { Settings } from "../settings/load.ts";
import type { PluginConfig } from "../settings/schema.ts";

/** The secrets that can be told with no plugin's manifest at hand. */
export function secretsOfSettings(settings: Settings, pluginConfig: PluginConfig): string[] {
  const { env, services, environment, hostConfig, tools, handlers, triggers } = settings;
  const values = [Object.values(pluginConfig), env, hostConfig, Object.values(services), environment];
  const args = [tools, handlers, triggers].flatMap(Object.values).map((each: { args?: unknown }) => each.args);
  const password = /:\/\/[^:/]*:(.*)@/.exec(environment.DISPATCH_PROBE_DATABASE_URL ?? "")?.[1];
  return [...secretsIn([values, { password }]), ...secretsIn(args, isSecretName), ...urlPasswordsIn([values, args])];
}

export function addSecrets({ secrets }: RunContext, more: string[]): void {
  secrets.push(...more.filter((secret) => !secrets.includes(secret)));
}

/** Adds the values of the settings that these plugins mark as secret. */
export function addMarkedSecrets(
  run: RunContext & { host: Host },
  plugins: Plugin[],
  pluginConfig = run.pluginConfig,
): void {
  const { hostConfig } = run.settings;
  for (const plugin of plugins)
    addSecrets(run, run.host.secretsOf(plugin, { pluginConfig: pluginConfig[plugin.id], hostConfig }));
}

/** The same error, without the secrets that it may quote from a host's log. */
export function withoutSecrets(error: unknown, { secrets }: RunContext): unknown {
  if (!(error instanceof Error)) return error;
  // Some errors have only a getter for their message.
  for (const key of ["message", "stack"] as const)
    Object.defineProperty(error, key, { value: redactText(error[key] ?? "", secrets), writable: true });
  return error;
}
