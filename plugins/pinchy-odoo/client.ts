import { callRpc } from "./json-rpc.ts";
import { type Config, settingsFor } from "./settings.ts";

type Options = Record<string, unknown> & { context?: object };

/** Any other method counts as a change, so a new one errs on the side of a warning. */
const READING = new Set([
  "context_get",
  "fields_get",
  "search_read",
  "search_count",
  "read_group",
  "formatted_read_group",
]);

/** Odoo as one agent sees it during one tool call. */
export interface Odoo {
  call<Result>(model: string, method: string, args: unknown[], kwargs?: Options): Promise<Result>;
  majorVersion(): Promise<number>;
}

export interface Client {
  connect(signal?: AbortSignal): Promise<Odoo>;
}

/** Settings are first read by `connect`, so that an unconfigured plugin still offers its tools. */
export function createClient(config: Config, agentId: string | undefined): Client {
  let uid: number | false = false;
  let preferences: object | undefined;
  return {
    async connect(signal) {
      const settings = settingsFor(config, agentId);
      const { database, login, apiKey } = settings;
      const common = <Result>(method: string, args: unknown[]): Promise<Result> =>
        callRpc(settings, { service: "common", method, args }, signal);

      uid ||= await common<number | false>("authenticate", [database, login, apiKey, {}]);
      if (!uid) throw new Error("Odoo rejected the login or API key. Check the login and apiKey settings.");

      const execute: Odoo["call"] = (model, method, positional, kwargs = {}) => {
        const args = [database, uid, apiKey, model, method, positional, kwargs];
        return callRpc(
          settings,
          { service: "object", method: "execute_kw", args, changes: !READING.has(method) },
          signal,
        );
      };
      // Odoo's own screens send the user's language and time zone with each call. Without them it uses English and UTC.
      preferences ??= await execute<object>("res.users", "context_get", []);

      return {
        call: (model, method, positional, kwargs) =>
          execute(model, method, positional, { ...kwargs, context: { ...preferences, ...kwargs?.context } }),
        async majorVersion() {
          const { server_serie: series } = await common<{ server_serie: string }>("version", []);
          // Odoo Online calls its releases "saas~19.1".
          return Number(/\d+/.exec(series)?.[0]);
        },
      };
    },
  };
}
