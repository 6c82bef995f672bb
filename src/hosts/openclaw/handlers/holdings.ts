import { plainKinds } from "../../../evidence/handler.ts";
import { kindNamed } from "../../../tap/node/handler-names.ts";
import { askRecorder } from "../client.ts";
import type { Ledger } from "./ledger.ts";

/** Compares what the plugins registered with what the host holds, since it drops some registrations without a word. */
export async function noteHoldings(ledger: Ledger): Promise<void> {
  const registered = ledger.deployment.staged.flatMap((staged) =>
    ledger
      .shapesOf(staged)
      .filter(({ kind, mode }) => !plainKinds.includes(kind) && mode === "full")
      .map((shape) => ({ staged, shape })),
  );
  if (registered.length === 0) return;
  const { held = {} } = await askRecorder(ledger.address, { action: "holdings" });
  for (const { staged, shape } of registered) {
    const list = Object.entries(held).find(([key]) => kindNamed(key) === shape.kind)?.[1];
    const isHeld = list?.some(
      ({ plugin = staged.source.id, id }) =>
        plugin === staged.source.id &&
        (!id || `${shape.name}/`.toLowerCase().startsWith(`${id.trim().toLowerCase()}/`)),
    );
    if (isHeld === false) ledger.note(staged, shape, { isNotHeld: true });
  }
}
