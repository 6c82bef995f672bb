import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { verdicts } from "../../rules/finding.ts";
import { causesOf } from "../causes.ts";
import { changesOf } from "../changes.ts";
import { documentText, type Markup } from "../markup.ts";
import { baselineOf, basesOf, caveatsOf, problemsOf } from "../notes.ts";
import type { Report, RunReport } from "../schema.ts";
import { runSummary, scopeOf, summaryLine } from "../summary.ts";
import { verdictTones } from "../text.ts";
import { causeCard, changeCard, noticeCard } from "./cards.ts";
import { matrices } from "./matrix.ts";
import { script } from "./script.ts";
import { style } from "./style.ts";

/** The page shows text from plugins, so it may load nothing and run only its own script. */
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`;

/** One self-contained page. All but its filter works with no script. */
export function renderHtml(report: Report): string {
  const outcome = report.ok ? "Passed" : "Failed";
  const scope = [scopeOf(report), report.strict && "strict", report.commit && `commit ${report.commit.slice(0, 7)}`];
  const findings = section("Findings", causesOf(report).map(causeCard));
  const bases = section("How far the tools got", basesOf(report, Infinity, Infinity).map(noticeCard));
  const tables = html`<div>${matrices(report)}</div>`;
  return documentText(
    html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>${outcome}: ${summaryLine(report)}</title>
          ${raw(`<style>${style}</style>`)}
        </head>
        <body>
          <header>
            <h1>dispatch-probe <span class="pill ${report.ok ? "good" : "bad"}">${outcome}</span></h1>
            <p class="muted">${scope.filter(Boolean).join(" · ")}</p>
          </header>
          <main>
            ${section("What changed", changesOf(report).map(changeCard))}
            <div class="runs">${report.runs.map(runCard)}</div>
            ${caveatsOf(report).map(noticeCard)} ${section("Problems", problemsOf(report).map(noticeCard))}
            ${section("Baseline", baselineOf(report).map(noticeCard))}
            ${report.runs.length > 1 ? [tables, findings, bases] : [findings, bases, tables]}
          </main>
          ${raw(`<script>${script}</script>`)}
        </body>
      </html>`,
  );
}

function section(title: string, cards: Markup[]): Markup | undefined {
  if (cards.length === 0) return undefined;
  return html`<section>
    <h2>${title}</h2>
    ${cards}
  </section>`;
}

function runCard(run: RunReport): Markup {
  const tools = run.plugins.flatMap((plugin) => plugin.tools);
  const shares = verdicts.map((verdict) => {
    const total = tools.filter((tool) => tool.verdict === verdict).length;
    return total > 0 && html`<span class="${verdictTones[verdict]}" style="flex: ${total}"></span>`;
  });
  return html`<div class="run">
    <p>${runSummary(run)}</p>
    <div class="bar" aria-hidden="true">${shares}</div>
    <p class="muted">${run.forms?.join(", ")}</p>
  </div>`;
}
