import { serveModel } from "../../model/server.ts";
import { standingCalls, type Triggers } from "../../model/triggers.ts";
import type { ModelLooks } from "../../settings/app.ts";
import { openClawDialect } from "./dialect.ts";
import { type Address, addressFromEnvironment, type RunningServer } from "../../system/http.ts";

export interface FakeOllamaOptions extends Address {
  /** Words that each stand for one call, in a user's message or as an environment variable of this process. */
  triggers?: Triggers;
  /** Default: the name `fake`, and the capabilities `completion` and `tools`. */
  model?: ModelLooks;
}

const OLLAMA_PORT = 11_434;

/**
 * Serves the scripted model, which speaks Ollama's API and OpenAI's. With no port given it listens on `PORT` and `HOST`,
 * by default Ollama's own port on loopback.
 *
 * @example
 * const model = await startFakeOllama({ port: 11434, triggers: { E2E_FIND: { tool: "crm_find", args: { name: "Acme" } } } });
 */
export function startFakeOllama({ triggers = {}, model, port, host }: FakeOllamaOptions = {}): Promise<RunningServer> {
  const address: Address = port === undefined ? addressFromEnvironment(OLLAMA_PORT) : { port };
  return serveModel(
    { dialect: openClawDialect, triggers, model, standing: standingCalls(triggers, process.env) },
    { ...address, host: host ?? address.host },
  );
}
