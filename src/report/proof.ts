import type { ToolReport } from "./schema.ts";

/** Some tools of a plugin whose verdict has a reservation. */
interface Reservation {
  label: string;
  meaning: string;
  /** What follows their number in the summary line. */
  summary: string;
  tools: string[];
}

const kinds: (Omit<Reservation, "tools"> & { applies: (tool: ToolReport) => boolean })[] = [
  {
    label: "stand-in",
    meaning: "dispatched on made-up settings or on the stand-in's answers",
    summary: "dispatched on the stand-in",
    applies: ({ verdict, standIn }) => verdict === "dispatched" && standIn === true,
  },
  {
    label: "request sent",
    meaning: "refused after sending a request",
    summary: "refused after sending a request",
    applies: ({ verdict, requests = [] }) => verdict === "refused" && requests.length > 0,
  },
  {
    label: "weaker proof",
    meaning: "dispatched, but the arguments showed in neither a result nor a request",
    summary: "with weaker proof",
    applies: ({ weakProof }) => weakProof === true,
  },
  {
    label: "unaudited",
    meaning: "dispatched through an app that has no audit, so a refusal may look like a success",
    summary: "unaudited",
    applies: ({ unaudited }) => unaudited === true,
  },
  {
    label: "not in every action",
    meaning: "dispatched in only some of its actions",
    summary: "not in every action",
    applies: ({ verdict, calls = [] }) => {
      const counted = calls.filter(({ experiment }) => !experiment);
      const worked = counted.filter((call) => call.verdict === "dispatched").map(({ action }) => action);
      return verdict === "dispatched" && counted.some(({ action }) => action && !worked.includes(action));
    },
  },
  {
    label: "not in every form",
    meaning: "dispatched in only some of the run's forms",
    summary: "not in every form",
    applies: ({ missingForms = [] }) => missingForms.length > 0,
  },
];

export function reservationsOf(tools: ToolReport[]): Reservation[] {
  return kinds
    .map(({ applies, ...kind }) => ({ ...kind, tools: tools.filter(applies).map(({ name }) => name) }))
    .filter((reservation) => reservation.tools.length > 0);
}

export function describeRequest({ method, url, carries }: NonNullable<ToolReport["requests"]>[number]): string {
  return `${method} ${url}${carries.length > 0 ? ` (carries ${carries.join(", ")})` : ""}`;
}
