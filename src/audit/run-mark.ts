/** The start of every conversation and call id of a run, by which the audit log's writer tells runs apart. */
export function runMark(runId: string): string {
  return `dp${runId}`;
}

export function runIdIn(text: string | undefined): string | undefined {
  return /dp([0-9a-f]{12})/.exec(text ?? "")?.[1];
}
