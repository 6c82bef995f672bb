import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { DockerComposeEnvironment, StartupCheckStrategy, type StartupStatus } from "testcontainers";
import { redactText, Secrets } from "../src/evidence/secrets.ts";
import { KitError, messageOf, UsageError } from "../src/system/errors.ts";
import { writeWhole } from "../src/system/files.ts";
import { freePort } from "../src/system/free-port.ts";
import { say, step } from "../src/system/progress.ts";
import { mapValues } from "../src/system/values.ts";
import { addressInStack, checkout, CREDENTIALS, mocks, staged } from "./layout.ts";

export interface ComposeStack {
  /** The variables that attach the suites to it. */
  attachment: Record<string, string>;
  /** Runs `docker compose` on it, and gives the output. */
  compose(...args: string[]): Promise<string>;
  saveLogs(): Promise<void>;
  /** Removes its containers, network and volumes. */
  remove(): Promise<void>;
}

const SERVICES = ["postgres", "gateway", "model", ...Object.keys(mocks)];
const SECRETS = ["POSTGRES_PASSWORD", "GATEWAY_TOKEN", ...CREDENTIALS];
const LOGS = join(checkout, "container-logs");

/** testcontainers removes a container that fails its wait, log and all, so health is awaited after it has returned. */
class Created extends StartupCheckStrategy {
  async checkStartupState(): Promise<StartupStatus> {
    return "SUCCESS";
  }
}

/** Builds the images, and starts docker-compose.yml with new secrets on free ports. */
export async function startStack(cancelSignal?: AbortSignal): Promise<ComposeStack> {
  if (!existsSync(join(staged, "gateway/packages/install.sh")))
    throw new UsageError("Nothing is staged to build the images from. Run  npm run nightly:stage  first.");
  rmSync(LOGS, { recursive: true, force: true });

  const secrets = Object.fromEntries(SECRETS.map((name) => [name, randomBytes(16).toString("hex")]));
  // Docker would give a restarted container another port, if it picked them.
  const ports: Record<string, string> = {};
  for (const service of SERVICES) ports[portVariable(service)] = String(await freePort());
  const hidden = new Secrets();
  hidden.add("", secrets);
  const environment = { ...secrets, ...ports };
  const project = `dispatch-probe-${randomBytes(4).toString("hex")}`;
  const compose = async (args: string[], signal?: AbortSignal): Promise<string> => {
    const options = { cwd: checkout, env: environment, all: true, cancelSignal: signal } as const;
    return (await execa("docker", ["compose", "--project-name", project, ...args], options)).all;
  };

  await step("Building the images", () => compose(["build"], cancelSignal));
  const started = await new DockerComposeEnvironment(checkout, "docker-compose.yml")
    .withProjectName(project)
    .withEnvironment(environment)
    .withDefaultWaitStrategy(new Created())
    .up()
    .catch(async (error: unknown) => {
      // Its own clean-up after a failed start lacks the variables that the file demands.
      await compose(["down", "--volumes"]);
      throw error;
    });
  const stack: ComposeStack = {
    attachment: attachmentOf(environment),
    compose: (...args) => compose(args),
    async saveLogs() {
      for (const service of SERVICES) {
        const log = await compose(["logs", "--no-color", "--no-log-prefix", "--timestamps", service]);
        writeWhole(join(LOGS, `${service}.log`), redactText(log, hidden));
      }
      say(`The containers' logs are in ${LOGS}.`);
    },
    async remove() {
      await step("Removing the stack", () => started.down({ removeVolumes: true }));
    },
  };

  try {
    await step("Waiting for the containers' health", () => compose(["up", "--wait", "--no-recreate"], cancelSignal));
    return stack;
  } catch (error) {
    await stack.saveLogs().finally(() => stack.remove());
    throw new KitError(`The stack did not become healthy. ${messageOf(error)}`);
  }
}

function portVariable(service: string): string {
  return `${service.toUpperCase()}_PORT`;
}

function attachmentOf(variables: Record<string, string>): Record<string, string> {
  const published = (service: string): string => `127.0.0.1:${variables[portVariable(service)]}`;
  const services = mapValues(mocks, (_entry, name) => ({
    url: `http://${published(name)}`,
    gatewayUrl: addressInStack(name),
  }));
  return {
    ...Object.fromEntries(CREDENTIALS.map((name) => [name, variables[name] ?? ""])),
    DISPATCH_PROBE_DATABASE_URL: `postgres://audit:${variables.POSTGRES_PASSWORD}@${published("postgres")}/audit`,
    DISPATCH_PROBE_GATEWAY_URL: `http://${published("gateway")}`,
    DISPATCH_PROBE_GATEWAY_TOKEN: variables.GATEWAY_TOKEN ?? "",
    DISPATCH_PROBE_MODEL_URL: `http://${published("model")}`,
    DISPATCH_PROBE_SERVICES: JSON.stringify(services),
    DISPATCH_PROBE_CHANGE_CONFIG: "1",
    // Enough for a restart of the gateway's container and a whole window after it.
    DISPATCH_PROBE_DEADLINE_SECONDS: process.env.DISPATCH_PROBE_DEADLINE_SECONDS ?? "300",
  };
}
