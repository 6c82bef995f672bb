import { judgeCall } from "../diagnosis/judge-call.ts";
import { STAND_IN_URL } from "../evidence/stand-in.ts";
import { RELOAD_FAILED } from "../openclaw/log.ts";
import { argumentsValidator } from "../probe/arguments/make.ts";
import { proveChange } from "../probe/change.ts";
import type { Checkup } from "../probe/check/checkup.ts";
import { tryTurn } from "../probe/check/turn.ts";
import type { PluginConfig } from "../settings/schema.ts";
import { KitError } from "../system/errors.ts";
import { freePort } from "../system/http.ts";
import { step } from "../system/progress.ts";
import { merge } from "../system/values.ts";
import type { ProjectDraft } from "./init-draft.ts";

/**
 * Whether the plugins with a made-up address would take a mock's own. Many refuse plain HTTP or loopback, which only a
 * call shows. The stand-in answers it. The gateway keeps the changed settings, so this is the last use of it.
 */
export async function takesMockAddress(checkup: Checkup, { madeUp, plugins }: ProjectDraft): Promise<boolean> {
  const { stack } = checkup;
  const { gateway, forms } = stack;
  const address = `http://127.0.0.1:${await freePort()}`;
  const moved = JSON.parse(JSON.stringify(madeUp.pluginConfig).replaceAll(STAND_IN_URL, address)) as PluginConfig;
  const pluginConfig = merge(moved, gateway.setup.pluginConfig) as PluginConfig;
  const concerned = plugins.filter(({ id }) => JSON.stringify(moved[id] ?? {}).includes(address));
  const calls = concerned.flatMap(({ id, tools }) => {
    const schema = checkup.admitted().find((source) => source.id === id)?.manifest?.configSchema;
    const sender = tools.find(
      ({ call, requests, obstacle }) =>
        !obstacle && !call?.after && requests.some(({ host }) => STAND_IN_URL.endsWith(host)),
    );
    return schema && argumentsValidator(schema)(pluginConfig[id]) && sender?.call
      ? { ...sender.call, confined: true }
      : [];
  });
  if (calls.length === 0 || calls.length < concerned.length || checkup.isGatewaySpent()) return false;

  return step("Trying a mock's address in place of the made-up one", async () => {
    await gateway.write({ ...gateway.setup, pluginConfig });
    await proveChange(stack, () => gateway.log().find((line) => RELOAD_FAILED.test(line)));
    const seen = (await tryTurn(stack, calls, forms[0])).calls;
    return calls.every(({ plugin, tool }) => {
      const evidence = seen.find((each) => each.tool === tool);
      const subject = checkup.subjects().find((each) => each.plugin.id === plugin);
      return (
        evidence?.requests.some(({ url }) => url.startsWith(address)) &&
        judgeCall(evidence, subject).verdict === "dispatched"
      );
    });
  }).catch((error: unknown) => {
    // A plugin that rejects the address as it loads keeps the host from applying the change.
    if (error instanceof KitError) return false;
    throw error;
  });
}
