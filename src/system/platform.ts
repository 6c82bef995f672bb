import { KitError } from "./errors.ts";

/** Starting a host takes process groups, symbolic links and Unix sockets. */
export function assertCanStartHosts(): void {
  if (process.platform === "win32")
    throw new KitError("dispatch-probe runs on Linux and macOS. On Windows, run it inside WSL 2 or a Linux container.");
}

/** Prebuilt programs for Linux need glibc. */
export function lacksGlibc(): boolean {
  if (process.platform !== "linux") return false;
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return header.glibcVersionRuntime === undefined;
}
