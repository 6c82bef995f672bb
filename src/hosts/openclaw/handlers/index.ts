import { type HandlerName, handlerLabel } from "../../../evidence/handler.ts";
import { writeJson } from "../../../system/files.ts";
import { groupBy } from "../../../system/group-by.ts";
import type { HandlerOrders } from "../../../tap/node/events.ts";
import type { FiredHook, HandlerReply, HandlerRequest, Handlers, PluginHook } from "../../handlers.ts";
import { askRecorder } from "../client.ts";
import {
  awaitsShutdown,
  firedHooks,
  notePrompt,
  noteUnknownEvents,
  shutDown,
  unfiredHooks,
  untilSettled,
} from "./firing.ts";
import type { Ledger } from "./ledger.ts";
import { mutesIn } from "./mutes.ts";
import { mayWantArguments, noteHeededArguments, send, type Target, targetOf, unsent } from "./sending.ts";

const MADE_UP_ARGUMENTS = "probe-text";

export class GatewayHandlers implements Handlers {
  readonly ledger: Ledger;
  /** The kit has asked the gateway to stop, so that signal is none from outside. */
  isShuttingDown = false;
  readonly #ordersFile: string;
  #suspected: PluginHook[] = [];
  #latest: Target | undefined;

  constructor(ledger: Ledger, ordersFile: string) {
    this.ledger = ledger;
    this.#ordersFile = ordersFile;
    this.#writeOrders();
  }

  /** Only a turn that ran a tool to its end, with no hook on trial, has fired every hook of a turn. */
  noteWholeTurn(): void {
    if (this.#suspected.length > 0) return;
    for (const staged of this.ledger.deployment.staged) this.ledger.memoryOf(staged).sawTurn = true;
  }

  noteChat(): void {
    for (const staged of this.ledger.deployment.staged) this.ledger.memoryOf(staged).sawChat = true;
  }

  notePrompt(input: string): void {
    notePrompt(this.ledger, input);
  }

  suspects(): PluginHook[] {
    const hooks = this.ledger.recent().flatMap(({ kind, name, instance, result }) => {
      const plugin = this.ledger.deployment.sourceOf(instance)?.id;
      const didNothing = result?.outcome?.kind === "returned" && Object.keys(result.outcome.fields).length === 0;
      return kind === "hook" && plugin !== undefined && !didNothing ? { plugin, name } : [];
    });
    return groupBy(hooks, (hook) => hook).map(([first]) => first);
  }

  mute(hooks: PluginHook[]): void {
    this.#suspected = hooks;
    this.#writeOrders();
  }

  blame(hooks: (PluginHook & { problem: string })[]): void {
    for (const { plugin, name, problem } of hooks)
      this.ledger.note(this.ledger.stagedAs(plugin), { kind: "hook", name }, { blocks: problem });
    this.mute([]);
  }

  fired(wasTurn: boolean): Promise<FiredHook[]> {
    return firedHooks(this.ledger, wasTurn);
  }

  async send(request: HandlerRequest): Promise<HandlerReply> {
    const { ledger } = this;
    const target = (this.#latest = targetOf(ledger, request));
    let reply = await this.#sendOnce(request);
    if (request.kind !== "command" || !target || !ledger.isCheck || ledger.isDown()) return reply;

    // Another plugin's hook may have claimed the message, which says nothing about this command.
    const claimants = this.suspects().filter(({ plugin }) => plugin !== target.staged.source.id);
    const isClaimed = ledger.recent(target).length === 0 && claimants.length > 0;
    this.#suspected = isClaimed ? claimants : [];
    if (isClaimed) reply = await this.#sendOnce(request);
    if (request.mayVary && mayWantArguments(ledger, target))
      noteHeededArguments(ledger, target, reply, await this.#sendOnce(request, MADE_UP_ARGUMENTS));
    this.mute([]);
    return reply;
  }

  unfired(): ReturnType<Handlers["unfired"]> {
    return unfiredHooks(this.ledger);
  }

  unsent(plugin: string): ReturnType<Handlers["unsent"]> {
    return unsent(this.ledger, plugin);
  }

  withhold(plugin: string, handler: HandlerName, reason: string): void {
    this.ledger.note(this.ledger.stagedAs(plugin), handler, { sent: { withheld: reason } });
  }

  async compareCopies(plugin: string): Promise<void> {
    const staged = this.ledger.stagedAs(plugin);
    if (staged && this.ledger.shapesOf(staged).some(({ kind, name }) => kind === "service" || name === "gateway_start"))
      await askRecorder(this.ledger.address, { action: "compareCopies", instance: staged.instance });
  }

  async untilSettled(): Promise<void> {
    await noteUnknownEvents(this.ledger);
    await untilSettled(this.ledger);
  }

  blameRequest(): boolean {
    const { work, detail = "it blocks the main thread for good." } = this.ledger.tap.vitals().fatal ?? {};
    const culprit = work ? work.handler && { ...work.handler, instance: work.instance } : this.ledger.blocking();
    const { staged, handler } = this.#latest ?? {};
    if (
      !culprit ||
      !handler ||
      culprit.instance !== staged?.instance ||
      handlerLabel(culprit) !== handlerLabel(handler)
    )
      return false;
    const denials = work ? this.ledger.tap.denials().ofCopy(work.instance) : [];
    this.ledger.note(staged, handler, { endedHost: detail, ...(denials.length > 0 && { denials }) });
    return true;
  }

  async shutDown(): Promise<void> {
    const { pid } = this.ledger.process;
    if (pid === undefined || !awaitsShutdown(this.ledger)) return;
    this.isShuttingDown = true;
    await shutDown(this.ledger, pid);
  }

  #sendOnce(request: HandlerRequest, commandArgs?: string): Promise<HandlerReply> {
    this.ledger.tap.forgetRuns();
    this.#writeOrders(request.madeUpFor !== undefined, commandArgs);
    return send(this.ledger, request, this.#latest);
  }

  #writeOrders(isInputMadeUp = false, commandArgs?: string): void {
    writeJson(this.#ordersFile, {
      mutes: mutesIn(this.ledger, this.#suspected),
      isInputMadeUp,
      commandArgs,
    } satisfies HandlerOrders);
  }
}
