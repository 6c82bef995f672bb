import { surfaceForms } from "../../../evidence/forms.ts";
import type { PluginEvidence } from "../../../evidence/plugin.ts";
import { connectModel } from "../../../model/client.ts";
import { callIdOf } from "../../../model/script.ts";
import { callsIn, type ScriptedCall, turnIdIn } from "../../../model/triggers.ts";
import type { App } from "../../../settings/app.ts";
import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { before } from "../../../system/waiting.ts";
import type { Grant, Running } from "../../extras.ts";
import type { Attachment } from "../../host.ts";
import type { HostEvidence, HostState, Message, ModelCall } from "../../session.ts";
import type { GatewayPlan } from "../deployment.ts";
import { hostFacts } from "../facts.ts";
import { evidenceAtRest } from "../plugins/evidence.ts";
import { type StabilityOptions, waitForWindow } from "../stable.ts";
import { DEFAULT_RELEASE } from "../traits.ts";
import { AppAgents } from "./agents.ts";
import { AppAudit } from "./audit.ts";
import { untilTurnEnds } from "./turn.ts";

/** The host's own words for a call that it has passed to no tool. Code Mode puts `Error: ` before them. */
const REJECTED =
  /^(Error: )?((Validation failed|Invalid arguments) for tool "|Tool call blocked|Tool \S+ was blocked before)/;
const DENIED = /^(Error: )?(Denied by user|Approval (timed out|cancelled)|Plugin approval )/;

export function throughApp(app: App): Attachment {
  const known = { ...hostFacts(DEFAULT_RELEASE), name: "app", version: "", label: "The app", location: "app" };
  return {
    facts: { ...known, forms: surfaceForms, defaultForms: ["openai/direct"], isOwned: false, isApp: true },
    workspace: undefined,
    start: async (plan: GatewayPlan) => new AppSession(app, plan),
  };
}

/** A gateway behind a team's own app. Nothing of the kit's is in it, so the model and the app's log are the witnesses. */
class AppSession implements Running {
  readonly config: AppAgents;
  readonly workspace = { read: noWorkspace, write: noWorkspace };
  readonly #app: App;
  readonly #plan: GatewayPlan;
  readonly #audit: AppAudit | undefined;
  readonly #stopping = new AbortController();
  #agent = "";
  #outsideCause: KitError | undefined;

  constructor(app: App, plan: GatewayPlan) {
    [this.#app, this.#plan] = [app, plan];
    this.config = new AppAgents(app, plan);
    this.#audit = app.audit && new AppAudit(app, plan.run);
  }

  provide(): Promise<boolean> {
    return this.config.change(this.config.setup);
  }

  grantOf(agent: string): Grant | undefined {
    return this.config.known.get(agent);
  }

  async send({ agent: name, conversation, text, calls, via }: Message, given: AbortSignal): Promise<string> {
    const { settings, modelUrl } = this.#plan.run;
    const [turnId = "", signal] = [turnIdIn(text), AbortSignal.any([given, this.#stopping.signal])];
    const [call]: Iterable<ScriptedCall | string> = calls ?? callsIn(text, settings.triggers);
    if (typeof call === "object" && !call.onlyLooks) await this.#audit?.beforeCall(call.tool, callIdOf(turnId, 0));
    [this.#agent, this.#outsideCause] = [name, undefined];
    const agent = this.config.known.get(name)?.id ?? name;
    const send = async (): Promise<unknown> =>
      via ? via(text, signal) : this.#app.send({ agent, conversation, text, signal });
    try {
      return await untilTurnEnds(send(), () => connectModel(modelUrl).progress(turnId), settings, signal);
    } catch (error) {
      const ready =
        signal.aborted || (await before(performance.now() + settings.timeoutSeconds * 1000, this.#isReady()));
      if (ready !== true)
        this.#outsideCause = new KitError(
          `The app is down. ${ready ?? "Its ready does not return"}. ${messageOf(error)}`,
        );
      throw error;
    }
  }

  async observe(calls: ModelCall[]): Promise<HostEvidence[]> {
    const grant = this.grantOf(this.#agent);
    return Promise.all(
      calls.map(async ({ id, name, offered, result }) => {
        const isDenied = result?.isHostError && DENIED.test(result.text);
        // The app has rows even for a tool that the host never found, so they are not asked.
        const runs = Number(offered && result !== undefined && !isDenied && !REJECTED.test(result.text));
        return {
          hooks: { before: runs, after: runs },
          audit: runs && this.#audit ? await this.#audit.rowsOf(name, id, this.#agent) : [],
          isUnaudited: !this.#audit,
          awaitedSeconds: grant?.awaited.get(name) ? Math.round((Date.now() - grant.madeAt) / 1000) : undefined,
        };
      }),
    );
  }

  async untilStable(options: StabilityOptions): Promise<void> {
    const assertRunning = (): void => this.#stopping.signal.throwIfAborted();
    if (this.#app.ready) await waitForWindow("The app", () => this.#isReady(), assertRunning, options);
  }

  plugins(): PluginEvidence[] {
    return this.#plan.plugins.map((source) => evidenceAtRest(source, undefined));
  }

  state(): HostState {
    return { phase: "ready", outsideCause: this.#outsideCause };
  }

  log(): string[] {
    return [];
  }

  stop(): Promise<void> {
    this.#stopping.abort(new KitError("The run has ended."));
    return this.config.takeBack();
  }

  async #isReady(): Promise<true | string> {
    try {
      const said = this.#app.ready ? await this.#app.ready() : true;
      return said === true || `Its ready said: ${String(said).replace(/\.$/, "")}`;
    } catch (error) {
      return `Its ready failed: ${messageOf(error)}`;
    }
  }
}

async function noWorkspace(): Promise<never> {
  throw new UsageError("The kit has no workspace in an app's gateway, so reach its files through the app.");
}
