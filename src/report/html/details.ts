import { html } from "hono/html";
import { count } from "../../system/values.ts";
import { stepsOfCall, titleOfCall } from "../calls.ts";
import { remarksOn, toneOf } from "../causes.ts";
import { findingsOf, pluginIn, toolIn } from "../lookup.ts";
import type { Markup } from "../markup.ts";
import { describeRequest } from "../proof.ts";
import type { CallReport, Report, RunReport } from "../schema.ts";
import { explains, hostLabel, releasesLabel, verdictTones, withRemarks } from "../text.ts";
import { stageList } from "./cards.ts";

export function toolDetails({ runs }: Report, id: string, name: string): Markup {
  const description = runs.map((run) => toolIn(pluginIn(run, id), name)?.description).findLast(Boolean);
  return html`${description && html`<p class="muted verbatim">${description}</p>`}
    <div class="releases">${runs.map((run) => onRelease(run, id, name))}</div>`;
}

export function pluginLog(report: Report, id: string): Markup[] {
  return report.runs.flatMap((run) => {
    const log = pluginIn(run, id)?.log ?? [];
    const title = withRemarks(count(log.length, "log line"), releasesLabel(report, [{ run }]));
    return log.length > 0
      ? html`<details class="log">
          <summary>${title}</summary>
          <pre>${log.join("\n")}</pre>
        </details>`
      : [];
  });
}

function onRelease(run: RunReport, id: string, name: string): Markup | undefined {
  const plugin = pluginIn(run, id);
  const tool = toolIn(plugin, name);
  if (!tool) return undefined;
  const { note, calls = [], requests = [] } = tool;
  // A report of an earlier release has no requests in its calls.
  const sent = calls.some((call) => call.requests) ? [] : requests.map(describeRequest);
  const opened = calls.find(({ verdict, experiment }) => verdict === tool.verdict && !experiment) ?? calls[0];
  const findings = findingsOf(plugin, name).map(
    (found) =>
      html`<p class="${toneOf(found)}">
        <code class="code">${found.code}</code> ${withRemarks(found.message, remarksOn(found, run, id))}
      </p>`,
  );
  return html`<div>
    <h3>${hostLabel(run.host)}</h3>
    ${findings} ${note && html`<p class="verbatim">${note}</p>`}
    ${sent.length > 0 && html`<pre>${sent.join("\n")}</pre>`}
    ${calls.length > 0 ? calls.map((call) => callDetails(call, call === opened)) : html`<p class="muted">No call was made.</p>`}
  </div>`;
}

function callDetails(call: CallReport, isOpen: boolean): Markup {
  const { verdict, form, agent, durationMs, callId, stages, experiment } = call;
  const facts = [form, `agent ${agent}`, durationMs !== undefined && `${durationMs} ms`, callId];
  return html`<details class="call" ${isOpen && "open"}>
    <summary>
      <span class="pill ${experiment ? "quiet" : verdictTones[verdict]}">${experiment ? "experiment" : verdict}</span>
      ${titleOfCall(call)} <span class="muted">${facts.filter(Boolean).join(" · ")}</span>
    </summary>
    ${explains(stages) && stageList(stages)}
    <dl>
      ${stepsOfCall(call).map(
        ([title, text]) =>
          html`<dt>${title}</dt>
            <dd><pre>${text}</pre></dd>`,
      )}
    </dl>
  </details>`;
}
