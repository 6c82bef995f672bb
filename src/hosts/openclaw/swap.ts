import { isDeepStrictEqual } from "node:util";
import type { ControlCall, Reloaded } from "../session.ts";
import { FILES_CHANGED } from "./log.ts";
import type { OwnedGateway } from "./owned-gateway.ts";
import { refusedCopy } from "./plugins/complaint.ts";
import type { PluginSource } from "./plugins/source.ts";
import { readsOf, restagePlugin, type StagedPlugin } from "./plugins/stage.ts";
import { requestReload } from "./reload.ts";
import { waitUntil } from "../../system/waiting.ts";

/** Beyond the host's own minute for draining calls, or for its rate limit to pass. */
const DEADLINE_MS = 90_000;

/** Makes a running gateway hold just the `admitted` plugins, with new copies of the `fresh` ones. */
export async function swapCopies(
  gateway: OwnedGateway,
  admitted: PluginSource[],
  fresh: PluginSource[],
  control: ControlCall,
): Promise<Reloaded> {
  const load = async (
    stage: (source: PluginSource, old: StagedPlugin | undefined) => StagedPlugin,
    apply: () => Promise<boolean>,
  ): Promise<Reloaded | "declined"> => {
    const earlierLog = new Set(gateway.log());
    gateway.staged = admitted.map((source) => {
      const old = gateway.staged.find((copy) => copy.source.id === source.id);
      return old && !fresh.includes(source) ? old : { ...stage(source, old), earlierLog };
    });
    const copies = gateway.staged.filter((copy) => copy.earlierLog === earlierLog);
    if (!gateway.mayRead(copies.flatMap(readsOf))) return "unclear";
    // Whatever broke the exchange off, the evidence says who is to blame.
    const isApplied = await apply().catch(() => undefined);
    if (gateway.log().some((line) => FILES_CHANGED.test(line))) return "unclear";
    const refused = refusedCopy(copies, gateway.setup.pluginConfig, gateway.tap, gateway.log());
    if (refused) return { blamed: [refused] };
    if (isApplied === false) return "declined";
    if (isApplied && (await isProven(gateway, copies, control))) return "loaded";
    const blamed = gateway.crashedPlugins().filter(({ id }) => fresh.some((source) => source.id === id));
    if (blamed.length === 0) return "unclear";
    await gateway.stop();
    return { blamed };
  };

  const inPlace = isDeepStrictEqual(
    admitted.map(configured),
    gateway.staged.map(({ source }) => configured(source)),
  );
  const first = inPlace
    ? await load(
        (source, old) => (old ? restagePlugin(old, source, gateway.traits) : gateway.stage(source)),
        () => reloadInPlace(gateway, fresh),
      )
    : "declined";
  if (first !== "declined") return first;
  // The host says what it has against a manifest only when it validates a config.
  const second = await load(
    (source) => gateway.stage(source),
    () => gateway.write(gateway.setup).then(() => true),
  );
  return second === "declined" ? "unclear" : second;
}

/** What the gateway's config says of a plugin. */
function configured({ id, folder, manifest, madeUp }: PluginSource): unknown {
  return [id, folder, manifest?.kind, madeUp];
}

async function reloadInPlace(gateway: OwnedGateway, plugins: PluginSource[]): Promise<boolean> {
  const abort = new AbortController();
  const isOver = (): boolean => abort.signal.aborted || gateway.isStuckLoading(0);
  const supervision = waitUntil(isOver, { deadlineMs: DEADLINE_MS }).finally(() => abort.abort());
  try {
    return await requestReload(
      gateway,
      plugins.map(({ id }) => id),
      abort.signal,
    );
  } finally {
    abort.abort();
    await supervision;
  }
}

/** The control turn also runs the new copies' factories, which shows their tools. */
async function isProven(gateway: OwnedGateway, copies: StagedPlugin[], control: ControlCall): Promise<boolean> {
  if (gateway.hasEnded() || gateway.isStuckLoading(0)) return false;
  try {
    if ((await gateway.config.whyPending(control)) !== undefined) return false;
    await gateway.prepareAudit();
  } catch {
    // A new gateway meets the same trouble, and reports it, unless it lay with this one.
    return false;
  }
  return gateway
    .plugins()
    .filter(({ id }) => copies.some(({ source }) => source.id === id))
    .every(({ failure }) => !failure || failure.kind === "unconfigured");
}
