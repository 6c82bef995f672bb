import { toolNames } from "../../diagnosis/plugin/subject.ts";
import type { Form } from "../../evidence/forms.ts";
import type { HostFacts } from "../../evidence/host.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type {
  Activity,
  Configuring,
  Crasher,
  HostEvidence,
  Message,
  ModelCall,
  RunContext,
  Session,
} from "../session.ts";
import { isSameCall, runMark } from "./call-ids.ts";
import { askRecorder, type ChatGateway, chat, type GatewayAddress, isResponsive } from "./client.ts";
import type { GatewaySetup } from "./config.ts";
import { configuring } from "./configuring.ts";
import { hostFacts } from "./facts.ts";
import { sendChat } from "./handlers/requests.ts";
import { observeCalls } from "./observer.ts";
import { CONTROL_TOOL, RECORDER_ID } from "./recorder/protocol.ts";
import { hookCaveats } from "./repeated-hooks.ts";
import { type Traits, traitsOf } from "./traits.ts";

/** A gateway that turns can be sent to, whoever started it. As it stands here, it has no tap and no process. */
export abstract class Gateway implements Session, ChatGateway {
  readonly url: string;
  readonly token: string;
  readonly address: GatewayAddress;
  readonly facts: HostFacts;
  readonly traits: Traits;
  readonly run: RunContext;
  readonly idPrefix: string;
  readonly controlTool = CONTROL_TOOL;
  readonly isSameCall = isSameCall;
  readonly isTapped: boolean = false;
  readonly config: Configuring = configuring(this);
  abstract setup: GatewaySetup;
  /** What the control tool answers once the last write has arrived. */
  abstract revision: string | undefined;

  protected constructor(address: GatewayAddress, version: string, run: RunContext) {
    this.url = address.url;
    this.token = address.token;
    this.address = address;
    this.facts = hostFacts(version);
    this.traits = traitsOf(version);
    this.run = run;
    run.secrets.add("gateway token", address.token);
    this.idPrefix = runMark(run.runId);
  }

  abstract modelOf(form: Form): string | undefined;
  abstract plugins(): PluginEvidence[];
  /** Changes the setup in one write. New agents or plugin settings give it a new `revision`. */
  abstract write(setup: GatewaySetup): Promise<void>;
  abstract log(): string[];
  abstract stop(): Promise<void>;

  async prepareAudit(): Promise<void> {
    const { runId } = this.run;
    // The kit redacts the rows of its own gateway itself.
    const secrets = this.isTapped ? [] : this.run.secrets.list();
    const owned = this.plugins().flatMap((plugin) =>
      toolNames(plugin)
        .filter((name) => !plugin.takenNames.includes(name))
        .map((name) => [name, plugin.id] as const),
    );
    const owners = { ...Object.fromEntries(owned), [CONTROL_TOOL]: RECORDER_ID };
    await askRecorder(this, { action: "begin", runId, secrets, owners });
  }

  send(message: Message, signal: AbortSignal, via?: Parameters<Session["send"]>[2]): Promise<string> {
    const { agent, conversation, text, asChat } = message;
    if (asChat) return sendChat(this, `agent:${agent}:${conversation}`, text, signal);
    return via?.(text, signal) ?? chat(this, message, signal);
  }

  observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]> {
    return observeCalls(this, undefined, calls, wasReplied);
  }

  isResponsive(): Promise<boolean> {
    return isResponsive(this);
  }

  caveats(): string[] | undefined {
    return hookCaveats(this);
  }

  async readFile(path: string): Promise<string | undefined> {
    return (await askRecorder(this, { action: "read", path })).text;
  }

  async writeFile(path: string, text: string): Promise<void> {
    await askRecorder(this, { action: "write", path, text });
  }

  activity(): Activity[] {
    return [];
  }

  isStuckLoading(_timeoutMs: number): boolean {
    return false;
  }

  crasher(): Crasher | undefined {
    return undefined;
  }

  /** A turn shows whether it is still there. */
  assertRunning(): void {}

  assertNotStopped(): void {}
}
