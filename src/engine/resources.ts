import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { readDescription } from "../api/description.ts";
import { type Operation, operationsOf } from "../api/operations.ts";
import { Confinement } from "../confinement/index.ts";
import type { Host } from "../hosts/host.ts";
import type { RunContext } from "../hosts/session.ts";
import { serveModel } from "../model/server.ts";
import { standingCalls } from "../model/triggers.ts";
import { type Database, openDatabase } from "../audit/database.ts";
import { connectModel, type ModelClient } from "../model/client.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { writeWhole } from "../system/files.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { leavesOf, mapValues } from "../system/values.ts";
import { addRun } from "./secrets.ts";
import { type Services, startServices } from "./services.ts";

/** Everything of a run but its session, which may be replaced. */
export interface Resources extends RunContext {
  host: Host;
  model: ModelClient;
  services: Services;
  /** Those of all the APIs' descriptions. */
  operations: Operation[];
  /** Counts from 1. */
  nextTurn(): number;
  stop(): Promise<void>;
}

/** What somebody else has started. */
type RunningParts = Pick<RunningStack, "modelUrl" | "services"> & { workspace: string | undefined };

/** Returns as soon as every address is known. The database and the services go on starting beside the session. */
export async function startResources(
  host: Host,
  settings: Settings,
  wantedServices: string[],
  { running, isSuite = false, shared }: { running?: RunningParts; isSuite?: boolean; shared?: Database } = {},
): Promise<Resources> {
  const started: { stop(): Promise<void> | void }[] = [];
  const keep = <Part extends (typeof started)[number]>(part: Part): Part => (started.unshift(part), part);
  const stop = async (): Promise<void> => {
    for (const part of started.splice(0)) await part.stop();
  };

  const apis = await Promise.all(settings.openapi.map((name) => readDescription(settings.root, name)));
  try {
    const scratch = ownNewFolder();
    keep({ stop: () => scratch.discard() });
    const confinement = await Confinement.start(
      settings,
      scratch.path,
      running ? "attached" : isSuite ? "suite" : "check",
    );
    const database = shared ?? keep(await openDatabase(settings.environment, scratch.path, !(running && settings.app)));
    const { triggers } = settings;
    const script = { dialect: host.dialect, triggers, standing: standingCalls(triggers, process.env) };
    const modelUrl = running?.modelUrl ?? keep(await serveModel(script, { port: 0 })).url;
    const services = keep(await startServices(settings, wantedServices, running?.services));

    const workspace = running?.workspace ?? join(scratch.path, "workspace");
    const seenByHost = mapValues(services.addresses, ({ gatewayUrl }) => ({ url: gatewayUrl }));
    const pluginConfig = settings.pluginConfig({ services: seenByHost, workspace });
    const apisFile = apis.length > 0 ? join(scratch.path, "apis.json") : undefined;
    if (apisFile) writeWhole(apisFile, JSON.stringify(apis));
    const mocks = Object.entries(services.addresses).map(([name, { gatewayUrl }]) => ({
      url: new URL(gatewayUrl),
      hosts: settings.services[name]?.hosts ?? [],
    }));
    let turns = 0;
    const resources: Resources = {
      host,
      settings,
      runId: randomBytes(6).toString("hex"),
      scratch: scratch.path,
      workspace,
      confinement,
      database,
      model: connectModel(modelUrl),
      modelUrl,
      services,
      mocks: { all: mocks, ready: services.ready },
      operations: apis.flatMap(operationsOf),
      apisFile,
      pluginConfig,
      secrets: settings.secrets,
      nextTurn: () => ++turns,
      stop,
    };
    addRun(resources, leavesOf(services.addresses).map(String));
    return resources;
  } catch (error) {
    await stop();
    throw error;
  }
}
