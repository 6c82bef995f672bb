import { html } from "hono/html";
import { stageNames, type Stages } from "../../rules/finding.ts";
import type { Cause } from "../causes.ts";
import type { Change } from "../changes.ts";
import type { Markup } from "../markup.ts";
import { explains, marks, type Notice, stageMark, subjectOf } from "../text.ts";

/** Longer lists start folded. */
const MAX_OPEN_ITEMS = 24;

export function changeCard({ kind, tone, headline, causes }: Change): Markup {
  const explained = causes.map(
    ({ cause, summary, plugins }) =>
      html`<p>${kind === "regained" && "No longer "}<code class="code">${cause}</code> ${summary}</p>
        <dl>
          ${plugins.map(
            ({ id, tools }) =>
              html`<dt>${id}</dt>
                <dd>${names(tools)}</dd>`,
          )}
        </dl>`,
  );
  return html`<article class="card ${tone}">
    <h3 class="headline">${headline}</h3>
    ${explained}
  </article>`;
}

export function causeCard(cause: Cause): Markup {
  const { tone, label, remarks, tools, message, stages, changes, fix, location } = cause;
  const place = location && [location.file, location.line].filter(Boolean).join(":");
  return html`<article class="card ${tone}">
    <h3>
      <span class="mark">${marks[tone]}</span> ${subjectOf(cause)} <code class="code">${label}</code>
      <span class="muted">${[...remarks, place].filter(Boolean).join(" · ")}</span>
    </h3>
    ${tools.length > 1 && names(tools)}
    <p>${message}</p>
    ${changes && html`<pre>${changes.join("\n")}</pre>`} ${explains(stages) && stageList(stages)}
    <p class="fix"><b>Fix:</b> ${fix}</p>
  </article>`;
}

export function noticeCard({ tone, text, lines = [] }: Notice): Markup {
  return html`<article class="card ${tone}">
    <p class="verbatim">${text}</p>
    ${lines.length > 0 && folded(html`<pre>${lines.join("\n")}</pre>`, lines.length)}
  </article>`;
}

export function stageList(stages: Stages): Markup {
  const items = stageNames.map((name) => {
    const tone = stages[name] === null ? "quiet" : stages[name] ? "good" : "bad";
    return html`<li class="${tone}">${name} ${stageMark(stages[name])}</li>`;
  });
  return html`<ol class="stages">
    ${items}
  </ol>`;
}

function names(tools: string[]): Markup {
  return folded(
    html`<ul class="names">
      ${tools.map((name) => html`<li>${name}</li>`)}
    </ul>`,
    tools.length,
  );
}

function folded(list: Markup, length: number): Markup {
  return length > MAX_OPEN_ITEMS
    ? html`<details>
        <summary>Show all ${length}</summary>
        ${list}
      </details>`
    : list;
}
