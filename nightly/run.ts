// Runs the suites on the stack of docker-compose.yml. Arguments go to `playwright test`.
import { execa } from "execa";
import { exitStatus, exitStatusOf, messageOf } from "../src/system/errors.ts";
import { checkout } from "./layout.ts";
import { startStack } from "./stack.ts";

// A signal ends the step that is under way, and not this process, which has the stack to remove.
const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());

try {
  const stack = await startStack(interruption.signal);
  try {
    const { exitCode = exitStatus.kit } = await execa("playwright", ["test", ...process.argv.slice(2)], {
      cwd: checkout,
      env: stack.attachment,
      preferLocal: true,
      stdio: "inherit",
      reject: false,
      cancelSignal: interruption.signal,
    });
    process.exitCode = exitCode;
    if (exitCode !== exitStatus.ok)
      await stack.saveLogs().catch((error: unknown) => console.error(`The logs were not saved: ${messageOf(error)}`));
  } finally {
    await stack.remove();
  }
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = exitStatusOf(error);
}
