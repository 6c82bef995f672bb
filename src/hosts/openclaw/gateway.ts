import { toolNames } from "../../evidence/subject.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import { KitError } from "../../system/errors.ts";
import { answers, requestJson } from "../../system/http.ts";
import type { Configuring, ControlResult, Running } from "../extras.ts";
import type { HostEvidence, HostState, Message, ModelCall } from "../session.ts";
import { askRecorder, bearer, type GatewayLink, isConnected } from "./client.ts";
import type { GatewaySetup } from "./config.ts";
import { gatewaySurface } from "./forms.ts";
import { sendChat } from "./handlers/requests.ts";
import { hookCaveats, observeCalls } from "./observer.ts";
import { policyRevision } from "./operator/sections.ts";
import { CONTROL_TOOL, type ControlAnswer, RECORDER_ID, type RunKnowledge } from "./recorder/protocol.ts";
import { type StabilityOptions, waitForOpenClawStable } from "./stable.ts";
import type { Traits } from "./traits.ts";

/** A gateway that turns can be sent to, whoever started it. As it stands here, it has no tap and no process. */
export abstract class Gateway implements Running, Configuring {
  readonly address: GatewayLink;
  readonly traits: Traits;
  readonly config: Configuring = this;
  readonly workspace: Running["workspace"] = {
    read: async (path) => (await askRecorder(this.address, { action: "read", path })).text,
    write: (path, text) => askRecorder(this.address, { action: "write", path, text }),
  };
  abstract readonly setup: GatewaySetup;
  /** What the control tool answers once the last write has arrived. */
  abstract readonly revision: string | undefined;

  protected constructor(address: GatewayLink, traits: Traits) {
    this.address = address;
    this.traits = traits;
    address.run.secrets.add("gateway token", address.token);
  }

  abstract plugins(): PluginEvidence[];
  abstract state(): HostState;
  abstract log(): string[];
  abstract stop(): Promise<void>;
  /** Its name for the scripted model in this form, if it has one. */
  protected abstract modelOf(form: Form, agent?: string): string | undefined;
  /** Changes the setup in one write. New agents or plugin settings give it a new `revision`. */
  protected abstract write(setup: GatewaySetup): Promise<void>;

  async send({ agent, conversation, form, text, asChat, via }: Message, signal: AbortSignal): Promise<string> {
    const { url, token } = this.address;
    const sessionKey = `agent:${agent}:${conversation}`;
    if (asChat) return sendChat(this.address, sessionKey, text, signal);
    if (via) return via(text, signal);
    const model = this.modelOf(form, agent);
    if (!model) throw new Error(`The gateway has no scripted model for ${form}.`);
    const { choices } = await requestJson<{ choices: { message: { content: string } }[] }>(
      `${url}/v1/chat/completions`,
      {
        headers: { ...bearer(token), "x-openclaw-session-key": sessionKey, "x-openclaw-model": model },
        body: { model: `openclaw/${agent}`, messages: [{ role: "user", content: text }] },
        signal,
      },
    );
    return choices[0]?.message.content ?? "";
  }

  observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]> {
    return observeCalls(this.address, undefined, calls, wasReplied);
  }

  isResponsive(): Promise<boolean> {
    return answers(`${this.address.url}/healthz`, {}, 10_000);
  }

  untilStable(options: StabilityOptions): Promise<void> {
    const assertRunning = (): void => {
      const { ending } = this.state();
      if (ending) throw new KitError(ending);
    };
    return waitForOpenClawStable({ ...this.address, assertRunning }, options);
  }

  caveats(): string[] {
    return hookCaveats(this.address);
  }

  async change(setup: Omit<GatewaySetup, "surface">): Promise<boolean> {
    const { revision, setup: before } = this;
    await this.write({ ...setup, surface: before.surface });
    return this.revision !== revision || setup.operator !== before.operator;
  }

  /** Switches the gateway to a form's surface, unless a turn can pick that for itself. */
  async prepareFor(form: Form): Promise<boolean> {
    const surface = gatewaySurface(this.traits, form, this.setup.surface);
    if (surface === this.setup.surface) return false;
    await this.write({ ...this.setup, surface });
    return true;
  }

  /** The gateway stays ready while it applies a change, and some releases run a turn for any agent id. */
  async whyPending(callControl: (form: Form) => Promise<ControlResult>): Promise<string | undefined> {
    const { setup, revision } = this;
    if (!(await isConnected(this.address))) return "It was not connected.";
    const result = await callControl(`${this.modelOf("openai/direct") ? "openai" : "ollama"}/${setup.surface}`);
    if ("problem" in result) return result.problem;
    const { agentName, revisions, agents } = result.answer as unknown as ControlAnswer;
    const hasArrived =
      (!setup.operator || agentName === policyRevision(setup.operator)) &&
      revisions.every((seen) => seen === revision) &&
      Object.keys(setup.agents).every((id) => agents.includes(id));
    return hasArrived ? undefined : "Turns still run on the old config.";
  }

  /** Tells the recorder which plugin has which tool, and what to redact. */
  protected async briefRecorder(secrets: RunKnowledge["secrets"]): Promise<void> {
    const owned = this.plugins().flatMap((plugin) =>
      toolNames(plugin)
        .filter((name) => !plugin.takenNames.includes(name))
        .map((name) => [name, plugin.id] as const),
    );
    const owners = { ...Object.fromEntries(owned), [CONTROL_TOOL]: RECORDER_ID };
    await askRecorder(this.address, { action: "begin", runId: this.address.run.runId, secrets, owners });
  }
}
