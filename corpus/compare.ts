import type { PluginReport } from "../src/report/schema.ts";
import type { Figures, Row } from "./table.ts";

export function figuresOf({ tools, handlers = [], findings }: PluginReport): Figures {
  const counted = [
    ...tools.map(({ verdict }) => `tools ${verdict}`),
    ...handlers.map(({ verdict }) => `handlers ${verdict}`),
    ...findings.map(({ severity, code }) => `${severity} ${code}`),
  ];
  const figures: Figures = {};
  for (const name of counted.toSorted()) figures[name] = (figures[name] ?? 0) + 1;
  return figures;
}

/** One line for each figure that differs. */
export function changesBetween(recorded: Figures, measured: Figures): string[] {
  return Object.keys({ ...recorded, ...measured })
    .filter((name) => recorded[name] !== measured[name])
    .toSorted()
    .map((name) => `${name}: ${recorded[name] ?? 0} → ${measured[name] ?? 0}`);
}

/** Where the figures contradict a package's labels. Rewriting the table cannot hide this, as it does a change. */
export function contradictionOf({ truth, kitFault }: Row, measured: Figures): string | undefined {
  const isHealthy = truth === "healthy";
  // That no tool ran accuses the package of nothing, and finds no fault in it either.
  const errors = Object.keys(measured).filter((name) => name.startsWith("error ") && name !== "error nothing-proven");
  const isKitRight = isHealthy === (errors.length === 0);
  if (isKitRight) return kitFault && "The kit now agrees with its truth, so remove its kitFault.";
  if (kitFault) return undefined;
  return isHealthy
    ? `False accusation: it is labelled healthy, but got ${errors.join(", ")}.`
    : `False pass: it got no error, but its truth is "${truth}"`;
}
