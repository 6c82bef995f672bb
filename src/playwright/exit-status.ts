let onFailure: (() => void) | undefined;

/** For when Playwright exits with 1, which is all that it knows of failure. In its UI, the latest run's counts. */
export function whenPlaywrightFails(act: () => void): void {
  if (!onFailure) process.once("exit", (status) => status === 1 && onFailure?.());
  onFailure = act;
}

export function failWith(status: number): void {
  whenPlaywrightFails(() => (process.exitCode = status));
}
