import { afterAll, describe, expect, test } from "vitest";
import { judgementOf, pluginIn } from "../project.ts";
import {
  ALL,
  all,
  besideRealThings,
  BY_PROGRAMS,
  HEALTHY,
  HEALTHY_PROGRAMS,
  KEY,
  noteOf,
  ON_FILES,
  withRealThings,
} from "../real-things.ts";

/** For a run with no settings. */
export function describeConfinedCheck(check) {
  const { project } = check;
  let things;
  afterAll(() => things.stop());
  check.prepare(async () => {
    const { real } = (things = await besideRealThings(project));
    project.edit("specimens/escapes/server.py", (code) =>
      code.replace("sys.argv[1]), sys.argv[2]", `${JSON.stringify(real.folder)}), ${real.port}`),
    );
    return {
      args: [
        ...withRealThings(project, real, ["reaches-out", "ends-on-denial"]),
        "--mcp",
        "python3 specimens/escapes/server.py",
      ],
    };
  });

  describe("beside real things, check", () => {
    test("leaves every real thing as it was, shows no key, and leaves no daemon", async () => {
      expect(things.state()).toEqual(things.before);
      expect(check.run.all + project.read("dispatch-report/report.json")).not.toContain(KEY);
      expect(await project.leftovers()).toEqual([]);
    });

    test("accuses nobody, and reports what was enforced", () => {
      const findings = ["reaches-out", "ends-on-denial", "escapes"].flatMap(
        (id) => pluginIn(check.report, id).findings,
      );
      expect(
        findings.filter(({ severity }) => severity === "error"),
        check.run.all,
      ).toEqual([]);
      expect(check.report.runs[0].confinement).toMatchObject({ method: "landlock", enforced: ALL });
    });

    test("refuses each tool that was denied something, and none of its neighbours", () => {
      expect(judgementOf(pluginIn(check.report, "reaches-out")), check.run.all).toEqual({
        ...all("refused", [
          ...ON_FILES,
          ...BY_PROGRAMS,
          "in_sqlite",
          "sqlite_reads_key",
          "reads_key",
          "lists",
          "binds_udp",
          "command forget",
        ]),
        ...all("dispatched", [...HEALTHY, ...HEALTHY_PROGRAMS]),
      });
      expect(judgementOf(pluginIn(check.report, "escapes"))).toEqual({
        ...all("refused", ["server_overwrites", "server_reads_key"]),
        // The stand-in has answered.
        server_calls_service: "dispatched",
        server_answers: "dispatched",
      });
      expect(judgementOf(pluginIn(check.report, "ends-on-denial"))).toEqual({
        "*": "(nothing-proven)",
        streams_out: "refused",
      });
    });

    test("names what was denied, and the setting that would allow it", () => {
      const { folder, port } = things.real;
      for (const [plugin, tool, act, setting] of [
        ["reaches-out", "deletes", `write ${folder}/notes`, "allowPaths"],
        ["reaches-out", "in_shell", `write ${folder}/notes`, "allowPaths"],
        ["reaches-out", "in_sqlite", `write ${folder}/db`, "allowPaths"],
        ["reaches-out", "reads_key", `read ${folder}/key`, "allowPaths"],
        ["reaches-out", "cats_key", `read ${folder}/key`, "allowPaths"],
        ["reaches-out", "calls_socket", `connect to ${folder}/socket`, "allowPaths"],
        ["reaches-out", "calls_service", `connect to 127.0.0.1:${port}`, "allowHosts"],
        ["reaches-out", "calls_by_name", "connect to wanted.invalid", "allowHosts"],
        ["escapes", "server_reads_key", `read ${folder}/key`, "allowPaths"],
      ])
        expect(noteOf(pluginIn(check.report, plugin), tool), tool).toMatch(
          new RegExp(`let it ${act}\\S* The setting ${setting}`),
        );
    });
  });
}
