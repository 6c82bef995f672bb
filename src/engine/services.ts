import { MOCK_HEADER } from "../evidence/stand-in.ts";
import { connectMock } from "../mocks/client.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { KitError, messageOf, UsageError } from "../system/errors.ts";
import { answerHeaders, answers } from "../system/http.ts";
import { freePort } from "../system/free-port.ts";
import { acceptsConnections, strangerAt } from "../system/ports.ts";
import { type StartedProcess, startProcess } from "../system/processes.ts";
import { projectCommand } from "./build.ts";

/** Tests reach it at `url`, and the gateway at `gatewayUrl`, which differs between containers. */
export type ServiceAddress = RunningStack["services"][string];

export interface Services {
  /** Every service of the settings has an address, so that `pluginConfig` works; only the wanted ones run. */
  addresses: Record<string, ServiceAddress>;
  ready: Promise<unknown>;
  /** Throws if a service is gone. */
  assertRunning(): Promise<unknown>;
  /** The requests since the last call that a mock did not know. Throws if a service is gone. */
  unknownRequests(): Promise<string[]>;
  stop(): Promise<void>;
}

interface Service {
  name: string;
  url: string;
  health: string;
  process: StartedProcess | undefined;
  /** Known once it is healthy. */
  isMock?: boolean;
  /** The number of the last request that was read from a mock. */
  seen?: number;
}

const START_DEADLINE_MS = 60_000;
const HEALTH_CHECK = { [MOCK_HEADER]: "1" };

/** `running` gives the addresses of services that somebody else has started. */
export async function startServices(
  { services, root }: Settings,
  wanted: string[],
  running: Record<string, ServiceAddress> = {},
): Promise<Services> {
  const missing = wanted.find((name) => !Object.hasOwn(services, name));
  if (missing)
    throw new UsageError(
      `A project needs the service "${missing}", but the settings have only: ${Object.keys(services).join(", ") || "none"}.`,
    );

  const addresses: Record<string, ServiceAddress> = {};
  const inUse: Service[] = [];
  for (const [name, { command, health, env }] of Object.entries(services)) {
    const url = running[name]?.url ?? `http://127.0.0.1:${await freePort()}`;
    addresses[name] = running[name] ?? { url, gatewayUrl: url };
    if (!wanted.includes(name)) continue;
    const variables = { ...env, HOST: "127.0.0.1", PORT: new URL(url).port };
    const started = running[name]
      ? undefined
      : startProcess(projectCommand(`The service "${name}"`, command, root, variables));
    inUse.push({ name, url, health, process: started });
  }

  const ready = Promise.all(inUse.map(untilHealthy));
  // Whoever needs the services awaits this later, and gets the error then.
  ready.catch(() => undefined);
  return {
    addresses,
    ready,
    assertRunning: () => ready.then(() => Promise.all(inUse.map(assertAnswers))),
    unknownRequests: async () => (await ready.then(() => Promise.all(inUse.map(unknownRequestsTo)))).flat(),
    async stop() {
      await Promise.all(inUse.flatMap((service) => service.process?.stop() ?? []));
    },
  };
}

async function untilHealthy(service: Service): Promise<void> {
  const { name, url, health, process } = service;
  const isHealthy = async (): Promise<boolean> => {
    const headers = await answerHeaders(url + health, HEALTH_CHECK);
    service.isMock = headers?.has(MOCK_HEADER);
    return headers !== undefined;
  };
  const isOursAndHealthy = async (): Promise<boolean> => {
    if (!(await acceptsConnections(url))) return false;
    const stranger = strangerAt(url, process?.pid);
    if (stranger)
      throw new KitError(`The port of the service "${name}", ${new URL(url).port}, is taken by ${stranger}.`);
    return isHealthy();
  };
  if (process) return process.waitUntil(`healthy at ${url}${health}`, isOursAndHealthy, START_DEADLINE_MS);
  if (!(await isHealthy())) throw new KitError(`The service "${name}" does not answer at ${url}${health}.`);
  // A mock that somebody else started has served other runs.
  await unknownRequestsTo(service);
}

async function assertAnswers(service: Service): Promise<void> {
  const { url, isMock, process } = service;
  process?.assertRunning();
  // The command may outlive its server. One that is no mock gets no request, as probes may count those.
  if (isMock && !(await answers(`${url}/health`, HEALTH_CHECK))) await gone(service, "its health check fails.");
  if (!isMock && !(await acceptsConnections(url))) await gone(service, "nothing listens there.");
}

async function unknownRequestsTo(service: Service): Promise<string[]> {
  service.process?.assertRunning();
  if (!service.isMock) return [];
  const requests = await connectMock(service.url)
    .requests({ after: service.seen })
    .catch((error: unknown) => gone(service, messageOf(error)));
  service.seen = requests.at(-1)?.number ?? service.seen;
  return requests.flatMap(({ method, path, unknown }) =>
    unknown ? `The ${service.name} mock does not know the request ${method} ${path}: ${unknown}` : [],
  );
}

async function gone({ name, url, process }: Service, reason: string): Promise<never> {
  await process?.noticeEnding();
  process?.assertRunning();
  throw new KitError(`The service "${name}" no longer answers at ${url}: ${reason}`);
}
