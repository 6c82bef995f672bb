import type { PluginEvidence } from "../../../evidence/plugin.ts";
import type { JsonObject } from "../../../system/values.ts";
import { linesAbout } from "../log.ts";
import type { TapReader } from "../../../tap/node/reader.ts";
import { evidenceInGateway } from "./evidence.ts";
import type { StagedPlugin } from "./stage.ts";

const COMPLAINT = /failed (to load|during \w+)|invalid config/;
const PREAMBLE =
  /^\[\w+\] (config reload skipped \(invalid config\): plugins\.entries\.[^\s.]+(: (plugin \S+: )?|\.)|\S+ invalid config: )/;

/**
 * The new copy over which the host gave a reload up. Only its first complaint counts: it then tries to bring the old
 * copies back, and complains of those under the same ids.
 */
export function refusedCopy(
  copies: StagedPlugin[],
  settings: Record<string, JsonObject | undefined>,
  tap: Pick<TapReader, "copy" | "denials">,
  log: string[],
): PluginEvidence | undefined {
  const line = log.find((each) => COMPLAINT.test(each) && !copies[0]?.earlierLog?.has(each));
  const copy = line === undefined ? undefined : copies.find((each) => linesAbout(each, [line]).length > 0);
  if (line === undefined || !copy) return undefined;
  const { registration, error } = tap.copy(copy.instance);
  if (registration && error === undefined) return undefined;
  const { failure, ...evidence } = evidenceInGateway(copy, settings[copy.source.id], tap, [line]);
  return { ...evidence, failure: failure && { ...failure, detail: failure.detail.replace(PREAMBLE, "") } };
}
