import { delimiter, join } from "node:path";
import { MOCK_HEADER } from "../evidence/stand-in.ts";
import { connectMock } from "../mocks/client.ts";
import type { RecordedRequest } from "../mocks/server.ts";
import type { Settings } from "../settings/load.ts";
import { KitError, messageOf, UsageError } from "../system/errors.ts";
import { answerHeaders, answers } from "../system/http.ts";
import { freePort } from "../system/free-port.ts";
import { acceptsConnections, strangerAt } from "../system/ports.ts";
import { type StartedProcess, startProcess } from "../system/processes.ts";

export interface ServiceAddress {
  /** As tests reach it. */
  url: string;
  /** As the gateway reaches it, which differs between containers. */
  gatewayUrl: string;
}

export interface Services {
  /** Every service of the settings has an address, so that `pluginConfig` works; only the wanted ones run. */
  addresses: Record<string, ServiceAddress>;
  ready: Promise<void>;
  /** Throws if a service is gone. */
  assertRunning(): Promise<void>;
  /** The requests since the last call that a mock did not know. Throws if a service is gone. */
  unknownRequests(): Promise<string[]>;
  stop(): Promise<void>;
}

interface Service {
  name: string;
  url: string;
  health: string;
  process: StartedProcess | undefined;
}

type Watcher = Pick<Services, "assertRunning" | "unknownRequests">;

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
    const PATH = `${join(root, "node_modules", ".bin")}${delimiter}${process.env.PATH ?? ""}`;
    const variables = { ...process.env, PATH, ...env, HOST: "127.0.0.1", PORT: new URL(url).port };
    const started = running[name]
      ? undefined
      : startProcess({ name: `The service "${name}"`, file: command, shell: true, cwd: root, env: variables });
    inUse.push({ name, url, health, process: started });
  }

  const watchers = Promise.all(inUse.map(watch));
  const ready = watchers.then(() => undefined);
  // Whoever needs the services awaits this later, and gets the error then.
  ready.catch(() => undefined);
  return {
    addresses,
    ready,
    async assertRunning() {
      await Promise.all((await watchers).map((watcher) => watcher.assertRunning()));
    },
    unknownRequests: async () =>
      (await Promise.all((await watchers).map((watcher) => watcher.unknownRequests()))).flat(),
    async stop() {
      await Promise.all(inUse.flatMap((service) => service.process?.stop() ?? []));
    },
  };
}

/** Waits for a service's health, and gives the checks that follow each turn. */
async function watch(service: Service): Promise<Watcher> {
  const { name, url, process } = service;
  const isMock = (await untilHealthy(service))?.has(MOCK_HEADER) === true;
  const gone = async (reason: string): Promise<never> => {
    await process?.noticeEnding();
    process?.assertRunning();
    throw new KitError(`The service "${name}" no longer answers at ${url}: ${reason}`);
  };
  const requestsAfter = (after: number): Promise<RecordedRequest[]> =>
    connectMock(url)
      .requests({ after })
      .catch((error: unknown) => gone(messageOf(error)));
  // A mock that somebody else started has served other runs.
  let seen = isMock && !process ? ((await requestsAfter(0)).at(-1)?.number ?? 0) : 0;
  return {
    async assertRunning() {
      process?.assertRunning();
      // The command may outlive its server. One that is no mock gets no request, as probes may count those.
      if (isMock && !(await answers(`${url}/health`, HEALTH_CHECK))) await gone("its health check fails.");
      if (!isMock && !(await acceptsConnections(url))) await gone("nothing listens there.");
    },
    async unknownRequests() {
      process?.assertRunning();
      if (!isMock) return [];
      const requests = await requestsAfter(seen);
      seen = requests.at(-1)?.number ?? seen;
      return requests.flatMap(({ method, path, unknown }) =>
        unknown ? `The ${name} mock does not know the request ${method} ${path}: ${unknown}` : [],
      );
    },
  };
}

/** Gives the headers of the healthy answer. */
async function untilHealthy({ name, url, health, process }: Service): Promise<Headers | undefined> {
  let headers: Headers | undefined;
  const isHealthy = async (): Promise<boolean> =>
    (headers = await answerHeaders(url + health, HEALTH_CHECK)) !== undefined;
  if (!process) {
    if (await isHealthy()) return headers;
    throw new KitError(`The service "${name}" does not answer at ${url}${health}.`);
  }
  const isOursAndHealthy = async (): Promise<boolean> => {
    if (!(await acceptsConnections(url))) return false;
    const stranger = strangerAt(url, process.pid);
    if (stranger)
      throw new KitError(`The port of the service "${name}", ${new URL(url).port}, is taken by ${stranger}.`);
    return isHealthy();
  };
  await process.waitUntil(`healthy at ${url}${health}`, isOursAndHealthy, START_DEADLINE_MS);
  return headers;
}
