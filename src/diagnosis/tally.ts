import type { Form } from "../evidence/forms.ts";
import { unique } from "../system/values.ts";
import type { Finding } from "./finding.ts";
import type { JudgedCall } from "./judge-call.ts";

/** All calls to one tool, in memory that does not grow with their number. */
export class Tally {
  calls = 0;
  invented = false;
  /** A made-up call stopped early, so what it left unread proves nothing. */
  inventedCallFellShort = false;
  readEverything = false;
  offeredSchema: unknown;
  readonly reads = new Set<string>();
  readonly sent = new Set<string>();
  readonly blockedHosts = new Set<string>();
  readonly dispatchedIn = new Set<Form>();
  /** For each agent that called it, whether a call was dispatched or refused. */
  readonly workedFor = new Map<string, boolean>();
  /** One for each code. */
  readonly findings = new Map<string, Finding>();
  /** The first call of each verdict in each form. */
  readonly samples = new Map<string, JudgedCall>();

  add(call: JudgedCall): void {
    const { evidence, verdict, findings } = call;
    this.calls += 1;
    if (!this.workedFor.get(evidence.agent))
      this.workedFor.set(evidence.agent, verdict === "dispatched" || verdict === "refused");
    this.invented ||= evidence.invented;
    this.inventedCallFellShort ||= evidence.invented && verdict !== "dispatched";
    this.offeredSchema ??= evidence.model.offeredSchema;
    for (const { reads, readEverything } of evidence.executions?.filter(({ plugin }) => plugin === call.plugin) ?? []) {
      this.readEverything ||= readEverything;
      for (const name of reads) this.reads.add(name);
    }
    for (const name of Object.keys(evidence.args)) this.sent.add(name);
    for (const host of evidence.blockedHosts) this.blockedHosts.add(host);
    if (verdict === "dispatched") this.dispatchedIn.add(evidence.form);
    for (const found of findings) this.addFinding(found);
    const kind = `${evidence.form} ${verdict}`;
    if (!this.samples.has(kind)) this.samples.set(kind, call);
  }

  addFinding(found: Finding): void {
    const earlier = this.findings.get(found.code);
    this.findings.set(found.code, {
      ...(earlier ?? found),
      forms: unique([...(earlier?.forms ?? []), ...(found.forms ?? [])]),
    });
  }
}

export class Tallies {
  readonly #byPlugin = new Map<string, Map<string, Tally>>();

  of(plugin: string, tool: string): Tally {
    const byTool = this.#byPlugin.get(plugin) ?? new Map<string, Tally>();
    const tally = byTool.get(tool) ?? new Tally();
    this.#byPlugin.set(plugin, byTool.set(tool, tally));
    return tally;
  }

  forget(plugin: string): void {
    this.#byPlugin.delete(plugin);
  }

  add(call: JudgedCall): void {
    if (call.plugin !== undefined) this.of(call.plugin, call.evidence.tool).add(call);
  }
}
