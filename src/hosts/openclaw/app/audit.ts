import type { z } from "zod";
import type { AuditRow } from "../../../evidence/call.ts";
import { type App, appRows } from "../../../settings/app.ts";
import { fingerprint } from "../../../system/values.ts";
import { waitUntil } from "../../../system/waiting.ts";
import type { RunContext } from "../../session.ts";
import { hostCall } from "../call-ids.ts";
import { askApp } from "./ask.ts";

type Row = z.output<typeof appRows>[number];

/** An app's clock may be a little behind, or keep whole seconds. */
const CLOCK_SLACK_MS = 2000;
/** The host does not wait for the hook that writes a row. */
const LATE_ROW_MS = 10_000;

/** Reads the rows of one call at a time from the app's own audit log. */
export class AppAudit {
  readonly #app: App;
  readonly #run: RunContext;
  #since = new Date();
  /** With no id to go by, only a row that was not there before the turn can be its own. */
  #earlier: string[] = [];
  #hasIds = false;
  #rowsRead = 0;

  constructor(app: App, run: RunContext) {
    [this.#app, this.#run] = [app, run];
  }

  async beforeCall(tool: string, callId: string): Promise<void> {
    this.#since = new Date(Date.now() - CLOCK_SLACK_MS);
    this.#earlier = this.#hasIds ? [] : (await this.#read(tool, callId)).map(fingerprint);
  }

  async rowsOf(tool: string, callId: string, agent: string): Promise<AuditRow[]> {
    let rows: Row[] = [];
    const hasArrived = async (): Promise<boolean> => {
      const earlier = [...this.#earlier];
      rows = (await this.#read(tool, callId)).filter((row) => {
        const place = earlier.indexOf(fingerprint(row));
        return place === -1 || !earlier.splice(place, 1);
      });
      return rows.length > 0;
    };
    await waitUntil(hasArrived, { deadlineMs: LATE_ROW_MS, intervalMs: 100 });
    this.#hasIds ||= rows.some((row) => row.callId?.includes(callId));
    const known = {
      runId: this.#run.runId,
      turnId: "",
      callId,
      agent,
      plugin: null,
      durationMs: null,
      arguments: null,
    };
    return rows.map(({ outcome, error = null }) => ({
      ...known,
      id: ++this.#rowsRead,
      eventType: `tool.${tool}`,
      outcome,
      error,
    }));
  }

  async #read(tool: string, callId: string): Promise<Row[]> {
    const ask = (): unknown => this.#app.audit?.({ since: this.#since, tool, callId });
    const rows = await askApp(this.#run.settings, "audit", appRows, ask);
    const idOf = (row: Row): string => (row.callId && hostCall({ tool, callId: row.callId }).callId) || callId;
    return rows.filter((row) => row.tool === tool && idOf(row) === callId);
  }
}
