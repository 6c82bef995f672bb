import type { z } from "zod";
import type { App } from "../../../settings/app.ts";
import type { Settings } from "../../../settings/load.ts";
import { validate } from "../../../settings/validate.ts";
import { KitError, messageOf } from "../../../system/errors.ts";
import { before } from "../../../system/waiting.ts";

/** Runs one of the team's functions, which may throw, hang or give anything. */
export async function askApp<Answer>(
  { stability: { deadlineSeconds } }: Settings,
  name: keyof App | "undo",
  schema: z.ZodType<Answer>,
  run: () => unknown,
): Promise<Answer> {
  const answer = async (): Promise<[unknown]> => [await run()];
  const given = await before(performance.now() + deadlineSeconds * 1000, answer()).catch((error: unknown) => {
    throw new KitError(`The app's ${name} failed: ${messageOf(error)}`);
  });
  if (!given) throw new KitError(`The app's ${name} did not return within ${deadlineSeconds} s.`);
  return validate(schema, given[0], `what the app's ${name} returned`);
}
