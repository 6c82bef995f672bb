import type { Proof } from "../evidence/proof.ts";
import { redactQuery } from "../evidence/secrets.ts";
import { hostsWantedBy } from "../evidence/wanted-hosts.ts";
import type { Outcome } from "../rules/account.ts";
import { type FailedHandlerProbe, type FailedProbe, type JudgedCall, ToolUse } from "../rules/facts.ts";
import { isError } from "../rules/finding.ts";
import { groupBy } from "../system/group-by.ts";
import { quoted, shorten, unique } from "../system/values.ts";
import { inAction } from "../wording/format.ts";

const MAX_SHOWN = 200;
const MAX_REQUESTS = 20;
const MAX_URL_LENGTH = 500;

/** All that a run observed of one tool, in memory that is bounded however many calls it gets. */
export class Tally extends ToolUse {
  /** A call has ended its MCP server, so it gets no other. */
  hasEndedServer = false;
  requests: Proof["requests"] = [];
  /** Absent while it has run with no arguments only. */
  showsArguments: boolean | undefined;
  disagreement: string | undefined;
  readonly blockedHosts = new Set<string>();
  /** Hosts of its own choice that it was kept from. */
  readonly wantedHosts = new Set<string>();
  /** For each agent that called it, whether a call was dispatched or refused. */
  readonly workedFor = new Map<string, boolean>();
  readonly outcomes = new Map<string, Outcome>();
  /** The first call of each verdict in each form. */
  readonly samples = new Map<string, JudgedCall>();
  /** Its first calls, experiments too, and every sample. */
  readonly shown: JudgedCall[] = [];

  add(call: JudgedCall): void {
    const { evidence, verdict, standIn, note } = call;
    const [{ form }, unaudited] = [evidence, evidence.isUnaudited || undefined];
    this.calls += 1;
    this.hasEndedServer ||= evidence.disruption?.kind === "server-ended";
    if (!this.workedFor.get(evidence.agent))
      this.workedFor.set(evidence.agent, verdict === "dispatched" || verdict === "refused");
    this.invented ||= evidence.invented;
    this.inventedCallFellShort ||= evidence.invented && verdict !== "dispatched";
    this.offeredSchema ??= evidence.model.offeredSchema;
    for (const { reads, readEverything } of evidence.executions?.filter(({ plugin }) => plugin === call.plugin) ?? []) {
      this.readEverything ||= readEverything;
      for (const name of reads) this.reads.add(name);
      this.readsByForm.set(form, new Set([...(this.readsByForm.get(form) ?? []), ...reads]));
      if (!this.firstCalls.has(form) && Object.keys(evidence.args).length > 0) this.firstCalls.set(form, call);
    }
    for (const name of Object.keys(evidence.args)) this.sent.add(name);
    for (const host of evidence.blockedHosts) this.blockedHosts.add(host);
    for (const host of hostsWantedBy(evidence)) this.wantedHosts.add(host);
    const requests = call.requests.map((request) => ({ ...request, url: shorten(request.url, MAX_URL_LENGTH) }));
    this.requests = distinctRequests([...this.requests, ...requests]);
    // The host's complaint about a call that it did not run may quote the arguments too.
    if (call.stages.executed && Object.keys(evidence.args).length > 0) this.showsArguments ||= call.showsArguments;
    if (verdict === "dispatched") this.dispatchedIn.add(form);
    this.keepFaults(call);
    keepFirst(this.outcomes, `${form} ${verdict} ${standIn}`, { form, verdict, standIn, note, unaudited });
    keepFirst(this.samples, `${form} ${verdict}`, call);
    if (this.shown.length < MAX_SHOWN || this.samples.get(`${form} ${verdict}`) === call) this.shown.push(call);
  }

  hasCrashedHost(): boolean {
    return this.lateCrash !== undefined || this.findings.has("host-crashed");
  }

  keepFaults({ findings, witnessesDisagree, note, action }: JudgedCall): void {
    if (witnessesDisagree) this.disagreement ??= note;
    for (const found of findings) {
      const first = this.findings.get(found.code);
      const isAnother = first && isError(first) && isError(found) && first.args?.action !== action;
      const key = isAnother && !first.message.endsWith(found.message) ? `${found.code} ${action}` : found.code;
      const earlier = this.findings.get(key);
      if (earlier?.severity === found.severity)
        this.findings.set(key, { ...earlier, forms: unique([earlier.forms ?? [], found.forms ?? []].flat()) });
      else if (!earlier || isError(found)) this.findings.set(key, action ? inAction(found, action) : found);
    }
  }
}

/** What a run observed of its tools, and the probes that failed over them. */
export class Tallies {
  readonly failedProbes: FailedProbe[] = [];
  readonly failedHandlerProbes: FailedHandlerProbe[] = [];
  readonly byPlugin = new Map<string, Map<string, Tally>>();

  of(plugin: string, tool: string): Tally {
    const byTool = this.ofPlugin(plugin);
    const tally = byTool.get(tool) ?? new Tally();
    this.byPlugin.set(plugin, byTool.set(tool, tally));
    return tally;
  }

  /** A plugin's tallies by tool. */
  ofPlugin(plugin: string): Map<string, Tally> {
    return this.byPlugin.get(plugin) ?? new Map<string, Tally>();
  }

  /** A call whose test has no outcome that `counts` earns the tool nothing, but what went wrong in it stands. */
  add(call: JudgedCall, counts = true): void {
    if (call.plugin === undefined) return;
    const tally = this.of(call.plugin, call.evidence.tool);
    if (counts || call.findings.some(isError)) tally.add(call);
    else tally.keepFaults(call);
  }

  /**
   * The calls of one test. `counts` is false if the test is repeated, or has no outcome. A test has expected a tool not to
   * be offered, unless that call is the one that a matcher rejected.
   */
  addTest(made: JudgedCall[], { counts, failed }: { counts: boolean; failed?: Omit<FailedProbe, "calls"> }): void {
    const calls = made.map((call) => (call === failed?.rejected ? call : asExpected(call)));
    for (const call of calls) this.add(call, counts);
    const isExplained = calls.some(({ findings, witnessesDisagree }) => witnessesDisagree || findings.some(isError));
    if (counts && failed && !isExplained) this.failedProbes.push({ ...failed, calls });
  }
}

/** The first few that differ in method or URL, a signature aside, each with all that it ever carried. */
export function distinctRequests(requests: Proof["requests"]): Proof["requests"] {
  return groupBy(requests, ({ method, url }) => [method, redactQuery(url)])
    .slice(0, MAX_REQUESTS)
    .map((same) => ({ ...same[0], carries: unique(same.flatMap(({ carries }) => carries)) }));
}

function asExpected(call: JudgedCall): JudgedCall {
  if (call.stages.executed || !call.findings.some(({ code }) => code === "not-offered")) return call;
  const note = `It is not offered to the agent ${quoted([call.evidence.agent])}.`;
  return { ...call, verdict: "unprobed", findings: [], note };
}

function keepFirst<Value>(map: Map<string, Value>, key: string, value: Value): void {
  if (!map.has(key)) map.set(key, value);
}
