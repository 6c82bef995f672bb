import { html } from "hono/html";
import { count } from "../../system/values.ts";
import { remarksOn, toneOf } from "../causes.ts";
import { findingsOf, pluginIn, toolIn } from "../lookup.ts";
import type { Markup } from "../markup.ts";
import { describeRequest } from "../proof.ts";
import type { CallReport, Report, RunReport } from "../schema.ts";
import { hostLabel, releasesLabel, verdictTones, withRemarks } from "../text.ts";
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
  const sent = html`<dl>
    <dt>Requests</dt>
    <dd><pre>${requests.map(describeRequest).join("\n")}</pre></dd>
  </dl>`;
  const findings = findingsOf(plugin, name).map(
    (found) =>
      html`<p class="${toneOf(found)}">
        <code class="code">${found.code}</code> ${withRemarks(found.message, remarksOn(found, run))}
      </p>`,
  );
  return html`<div>
    <h3>${hostLabel(run.host)}</h3>
    ${findings} ${note && html`<p class="verbatim">${note}</p>`}
    ${requests.length > 0 && html`<div class="call">${sent}</div>`}
    ${calls.length > 0 ? calls.map(callDetails) : html`<p class="muted">No call was made.</p>`}
  </div>`;
}

function callDetails(call: CallReport): Markup {
  const { verdict, form, agent, durationMs, callId, stages, arguments: args, result, note } = call;
  const facts = [form, `agent ${agent}`, durationMs !== undefined && `${durationMs} ms`, callId];
  const texts = {
    Arguments: typeof args === "string" ? args : JSON.stringify(args, null, 2),
    Result: result,
    Note: note === result ? undefined : note,
  };
  return html`<div class="call">
    <p>
      <span class="pill ${verdictTones[verdict]}">${verdict}</span>
      <span class="muted">${facts.filter(Boolean).join(" · ")}</span>
    </p>
    ${stageList(stages)}
    <dl>
      ${Object.entries(texts).map(
        ([label, text]) =>
          text !== undefined &&
          html`<dt>${label}</dt>
            <dd><pre>${text}</pre></dd>`,
      )}
    </dl>
  </div>`;
}
