import { once } from "node:events";
import { connect } from "node:net";
import { type AuditLog, auditLogOn } from "../../../audit/log.ts";
import { migrationSql } from "../../../audit/schema.ts";
import { connectServer } from "../../../audit/server.ts";

/** Where a recorder's entries go. */
export type Outlet = AuditLog["append"];

/** To the inbox of the kit that started this gateway. The kit redacts and stores them. */
export function toKit(address: string): Outlet {
  const { hostname, port } = new URL(`tcp://${address}`);
  return async (entry) => {
    const text = JSON.stringify(entry);
    await once(connect(Number(port), hostname).end(text).resume(), "close");
  };
}

export function toDatabase(url: string): Outlet {
  // No time-out: a tool that blocks the gateway's main thread would run any timer out.
  const { query } = connectServer(url, 0);
  const log = auditLogOn(query);
  let isOurs = false;
  return async (entry, secrets) => {
    if (!isOurs) await query(migrationSql);
    isOurs = true;
    await log.append(entry, secrets);
  };
}
