import { isDeepStrictEqual } from "node:util";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import { FILES_CHANGED } from "./log.ts";
import type { OwnedGateway } from "./owned-gateway.ts";
import { refusedCopy } from "./plugins/complaint.ts";
import type { PluginSource } from "./plugins/source.ts";
import { restagePlugin, type StagedPlugin } from "./plugins/stage.ts";
import { requestReload } from "./reload.ts";
import type { Stack } from "../../engine/stack.ts";
import { waitUntil } from "../../system/waiting.ts";
import { briefRecorder, callControl } from "../../engine/control.ts";
import { blamedByTap } from "./blame.ts";
import { isStuckLoading } from "../../engine/supervise.ts";

/** With "unclear", only a new gateway can tell what is wrong. */
type Swap = "loaded" | "unclear" | { blamed: PluginEvidence[] };

/** Beyond the host's own minute for draining calls, or for its rate limit to pass. */
const DEADLINE_MS = 90_000;

/** Makes a running gateway hold just the `admitted` plugins, with new copies of the `fresh` ones. */
export async function swapCopies(
  stack: Stack<OwnedGateway>,
  admitted: PluginSource[],
  fresh: PluginSource[],
): Promise<Swap> {
  const { gateway } = stack;
  const load = async (
    stage: (source: PluginSource, old: StagedPlugin | undefined) => StagedPlugin,
    apply: () => Promise<boolean>,
  ): Promise<Swap | "declined"> => {
    const earlierLog = new Set(gateway.log());
    gateway.staged = admitted.map((source) => {
      const old = gateway.staged.find((copy) => copy.source.id === source.id);
      return old && !fresh.includes(source) ? old : { ...stage(source, old), earlierLog };
    });
    const copies = gateway.staged.filter((copy) => copy.earlierLog === earlierLog);
    // Whatever broke the exchange off, the evidence says who is to blame.
    const isApplied = await apply().catch(() => undefined);
    if (gateway.log().some((line) => FILES_CHANGED.test(line))) return "unclear";
    const refused = refusedCopy(copies, gateway.setup.pluginConfig, gateway.tap, gateway.log());
    if (refused) return { blamed: [refused] };
    if (isApplied === false) return "declined";
    if (isApplied && (await isProven(stack, copies))) return "loaded";
    const blamed = blamedByTap(gateway).filter(({ id }) => fresh.some((source) => source.id === id));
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
        (source, old) => (old ? restagePlugin(old, source, gateway.release) : gateway.stage(source)),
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
  const isOver = (): boolean => abort.signal.aborted || isStuckLoading(gateway, 0);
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
async function isProven(stack: Stack<OwnedGateway>, copies: StagedPlugin[]): Promise<boolean> {
  const { gateway } = stack;
  if (gateway.process.ending() || isStuckLoading(gateway, 0)) return false;
  try {
    const answer = await callControl(stack, `openai/${gateway.setup.surface}`);
    if ("problem" in answer || answer.revisions.some((seen) => seen !== gateway.revision)) return false;
    await briefRecorder(stack);
  } catch {
    // A new gateway meets the same trouble, and reports it, unless it lay with this one.
    return false;
  }
  return gateway
    .plugins()
    .filter(({ id }) => copies.some(({ source }) => source.id === id))
    .every(({ failure }) => !failure || failure.kind === "unconfigured");
}
