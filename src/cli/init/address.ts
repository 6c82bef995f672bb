import { judgeCall } from "../../diagnosis/judge-call.ts";
import { STAND_IN_URL } from "../../evidence/stand-in.ts";
import { validatorOf } from "../../arguments/solver/make.ts";
import { proveChange } from "../../engine/change.ts";
import { setupOf } from "../../engine/stack.ts";
import type { Checker } from "../../check/checker.ts";
import { tryTurn } from "../../check/turn.ts";
import type { PluginConfig } from "../../settings/schema.ts";
import { KitError } from "../../system/errors.ts";
import { freePort } from "../../system/free-port.ts";
import { step } from "../../system/progress.ts";
import { merge } from "../../system/values.ts";
import type { ProjectDraft } from "./draft.ts";

/**
 * Whether the plugins with a made-up address would take a mock's own. Many refuse plain HTTP or loopback, which only a
 * call shows. The stand-in answers it. The session keeps the changed settings, so this is the last use of it.
 */
export async function takesMockAddress(checker: Checker, { madeUp, plugins }: ProjectDraft): Promise<boolean> {
  const { stack } = checker;
  const { session, resources, forms } = stack;
  const address = `http://127.0.0.1:${await freePort()}`;
  const moved = JSON.parse(JSON.stringify(madeUp.pluginConfig).replaceAll(STAND_IN_URL, address)) as PluginConfig;
  const pluginConfig = merge(moved, setupOf(stack).pluginConfig) as PluginConfig;
  const concerned = plugins.filter(({ id }) => JSON.stringify(moved[id] ?? {}).includes(address));
  const calls = concerned.flatMap(({ id, tools }) => {
    const plugin = stack.admitted().find((each) => each.id === id);
    const schema = plugin && resources.host.kind.needsOf(plugin, { pluginConfig: {}, hostConfig: {} }).schema;
    const sender = tools.find(
      ({ call, requests, obstacle }) =>
        !obstacle && !call?.after && requests.some(({ host }) => STAND_IN_URL.endsWith(host)),
    );
    return schema && validatorOf(schema)(pluginConfig[id]) && sender?.call ? sender.call : [];
  });
  if (calls.length === 0 || calls.length < concerned.length || stack.isSpent()) return false;

  return step("Trying a mock's address in place of the made-up one", async () => {
    if (!(await session.config?.change({ ...setupOf(stack), pluginConfig }))) return false;
    await proveChange(stack, () => session.config?.refusal());
    const seen = (await tryTurn(stack, calls, forms[0])).calls;
    return calls.every(({ plugin, tool }) => {
      const evidence = seen.find((each) => each.tool === tool);
      const subject = checker.subjects().find((each) => each.plugin.id === plugin);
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
