import { isDeepStrictEqual } from "node:util";
import { waitUntil } from "../../system/waiting.ts";
import type { Reloaded } from "../extras.ts";
import type { GatewayAddress } from "./client.ts";
import type { GatewayParts } from "./handlers/ledger.ts";
import { FILES_CHANGED, logOf } from "./log.ts";
import { refusedCopy } from "./plugins/complaint.ts";
import type { PluginSource } from "./plugins/source.ts";
import { readsOf, stagePlugin } from "./plugins/stage.ts";
import { requestReload } from "./reload.ts";

interface Swapping extends GatewayParts {
  /** A running process can be granted nothing more. */
  mayRead: (paths: string[]) => boolean;
  isStuck: () => boolean;
}

/** Beyond the host's own minute for draining calls, or for its rate limit to pass. */
const DEADLINE_MS = 90_000;

/** Makes a running gateway hold just the `admitted` plugins, with new copies of the `fresh` ones. */
export async function swapCopies(
  { address, deployment, tap, process, mayRead, isStuck }: Swapping,
  admitted: PluginSource[],
  fresh: PluginSource[],
): Promise<Reloaded> {
  const { folder, wiring } = deployment;
  const load = async (inPlace: boolean): Promise<Reloaded> => {
    const earlierLog = new Set(logOf(process));
    deployment.staged = admitted.flatMap((source) => {
      const old = deployment.staged.find((copy) => copy.source.id === source.id);
      if (source.server || (old && !fresh.includes(source))) return old ?? [];
      return { ...stagePlugin(source, folder, wiring.traits, inPlace ? old : undefined), earlierLog };
    });
    const copies = deployment.staged.filter((copy) => copy.earlierLog === earlierLog);
    if (!mayRead(copies.flatMap(readsOf)) || copies.some(({ wrappers }) => wrappers)) return "unclear";
    const applying = inPlace ? reloadInPlace(address, fresh, isStuck) : deployment.applyTo(process).then(() => true);
    // Whatever broke the exchange off, the evidence says who is to blame.
    const isApplied = await applying.catch(() => undefined);
    if (logOf(process).some((line) => FILES_CHANGED.test(line))) return "unclear";
    const refused = refusedCopy(copies, deployment.setup.pluginConfig, tap, logOf(process));
    if (refused) return { refused };
    // The host says what it has against a manifest only when it validates a config.
    if (isApplied === false) return load(false);
    return isApplied ? "applied" : "unclear";
  };
  const loaded = deployment.staged.map(({ source }) => source);
  return load(isDeepStrictEqual(admitted.map(configured), loaded.map(configured)));
}

/** What the gateway's config says of a plugin. */
function configured({ id, folder, manifest, madeUp }: PluginSource): unknown {
  return [id, folder, manifest?.kind, madeUp];
}

async function reloadInPlace(
  address: GatewayAddress,
  plugins: PluginSource[],
  isStuck: () => boolean,
): Promise<boolean> {
  const abort = new AbortController();
  const isOver = (): boolean => abort.signal.aborted || isStuck();
  const supervision = waitUntil(isOver, { deadlineMs: DEADLINE_MS }).finally(() => abort.abort());
  const ids = plugins.map(({ id }) => id);
  return requestReload(address, ids, abort.signal).finally(() => (abort.abort(), supervision));
}
