import { expect, onTestFinished, test, vi } from "vitest";
import { step } from "../../src/system/progress.ts";

test("a slow step says every 15 s how long it has run, and nothing once it has ended", async () => {
  vi.useFakeTimers();
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => {
    stderr.mockRestore();
    vi.useRealTimers();
  });

  const work = () => new Promise((resolve) => setTimeout(resolve, 40_000));
  await Promise.all([step("Installing", work), vi.advanceTimersByTimeAsync(90_000)]);

  expect(stderr.mock.calls.map(([line]) => line)).toEqual([
    "Installing…\n",
    "Installing… 15 s\n",
    "Installing… 30 s\n",
  ]);
});
