import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { requestJson } from "../../../system/http.ts";
import { say, step } from "../../../system/progress.ts";
import { type JsonObject, quoted } from "../../../system/values.ts";
import { createQueue } from "../../../system/waiting.ts";
import { bearer, type GatewayAddress } from "../client.ts";
import { type Change, inverseOf, patchBetween, pathsLostTo, undone } from "./patches.ts";

interface Snapshot {
  hash: string;
  /** The file as written, with its `${VARIABLES}`, and with its secrets hidden. */
  parsed: JsonObject;
}

const HIDDEN = "__OPENCLAW_REDACTED__";
const TIMEOUT_MS = 180_000;

/** Changes the config of a gateway that somebody else runs, through the host's own API, and takes the changes back. */
export class ConfigChanges {
  readonly #gateway: GatewayAddress;
  /** The latest first. */
  readonly #changes: Change[] = [];
  readonly #createdAgents: string[] = [];
  /** What is under way when the run is interrupted must be taken back too. */
  readonly #queue = createQueue();
  #isOver = false;

  static async open(gateway: GatewayAddress): Promise<ConfigChanges> {
    const changes = new ConfigChanges(gateway);
    await changes.#call("config.get", {}).catch((error: unknown) => {
      throw new KitError(
        `DISPATCH_PROBE_CHANGE_CONFIG needs OpenClaw's bundled plugin admin-http-rpc to be enabled in the gateway. (${messageOf(error)})`,
      );
    });
    return changes;
  }

  private constructor(gateway: GatewayAddress) {
    this.#gateway = gateway;
  }

  /** No patch can drop one of `agents.entries`, and only `agents.create` makes a deleted id usable again. */
  apply(newAgents: string[], patch: JsonObject): Promise<void> {
    return this.#queue(async () => {
      if (this.#isOver) throw new KitError("The run has ended.");
      for (const id of newAgents) {
        await this.#call("agents.create", { name: id });
        this.#createdAgents.push(id);
      }
      await this.#apply(patch);
    });
  }

  takeBack(): Promise<void> {
    this.#isOver = true;
    return this.#queue(() => this.#takeBack());
  }

  async #apply(patch: JsonObject): Promise<void> {
    const snapshot = await this.#call<Snapshot>("config.get", {});
    const isHidden = (value: unknown): boolean => JSON.stringify(value ?? null).includes(HIDDEN);
    // What this run has added itself need not be put back.
    const hidden = pathsLostTo(patch, this.#changes.reduce(undone, snapshot.parsed), isHidden);
    if (hidden.length > 0)
      throw new UsageError(
        `This run would replace ${hidden.join(", ")} in the gateway's config, and could not put the secret back. Use an agent of its own for the new value.`,
      );
    // Before the write, which may be stored and still end in an error.
    this.#changes.unshift({ patch, before: snapshot.parsed });
    await this.#patch(patch, snapshot);
  }

  async #takeBack(): Promise<void> {
    const changes = this.#changes.splice(0);
    const agents = this.#createdAgents.splice(0);
    if (changes.length === 0 && agents.length === 0) return;
    await step("Taking this run's changes out of the gateway's config", async () => {
      try {
        // Its folder may hold files that the run did not make.
        for (const agentId of agents) await this.#call("agents.delete", { agentId, deleteFiles: false });
        const snapshot = await this.#call<Snapshot>("config.get", {});
        const undo = patchBetween(snapshot.parsed, changes.reduce(undone, snapshot.parsed));
        if (Object.keys(undo).length > 0) await this.#patch(undo, snapshot);
      } catch (error) {
        const inverses = changes.map(({ patch, before }) => inverseOf(patch, before));
        say(`To take them out by hand, apply these merge patches in order: ${JSON.stringify(inverses)}`);
        if (agents.length > 0) say(`Then delete the agent ${quoted(agents)}.`);
        throw new KitError(`The gateway's config still has this run's changes: ${messageOf(error)}`);
      }
    });
  }

  async #patch(patch: JsonObject, { hash, parsed }: Snapshot): Promise<void> {
    // The host shortens or deletes no array unless it is told that this is meant.
    const replacePaths = pathsLostTo(patch, parsed, Array.isArray);
    await this.#call("config.patch", { raw: JSON.stringify(patch), baseHash: hash, replacePaths });
  }

  async #call<Payload>(method: string, params: JsonObject): Promise<Payload> {
    const { url, token } = this.#gateway;
    const { payload } = await requestJson<{ payload: Payload }>(`${url}/api/v1/admin/rpc`, {
      headers: bearer(token),
      body: { method, params },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return payload;
  }
}
