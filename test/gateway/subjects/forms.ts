import { describe, expect, test } from "vitest";
import { surfaceForms } from "../../../src/evidence/forms.ts";
import { pluginIn } from "../project.ts";

export function describeForms(check) {
  check.prepare(() => ({ args: ["--forms", "all", "specimens/faulty/bad-results", "specimens/healthy/factories"] }));

  describe("with --forms all,", () => {
    test("each tool is called in six forms, and a finding names those in which it occurs", () => {
      const { run, report } = check;
      const formsOf = (tool) =>
        pluginIn(report, "bad-results")
          .findings.find((found) => found.tool === tool)
          .forms.toSorted();
      const except = (surface) => surfaceForms.filter((form) => !form.endsWith(surface)).toSorted();
      expect(formsOf("returns_string")).toEqual(except("direct"));
      expect(formsOf("details_say_nothing")).toEqual(["ollama/code-mode", "openai/code-mode"]);
      expect(formsOf("returns_nothing")).toEqual(surfaceForms.toSorted());
      expect(run.stdout).toMatch(/details_say_nothing[^✗]*openai\/code-mode/);
      expect(pluginIn(report, "factories").findings).toEqual([]);
      for (const { dispatchedIn } of pluginIn(report, "factories").tools)
        expect(dispatchedIn.toSorted()).toEqual(surfaceForms.toSorted());
    });
  });
}
