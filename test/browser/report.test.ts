import { chromium } from "@playwright/test";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { applyBaseline } from "../../src/report/baseline.ts";
import { renderHtml } from "../../src/report/html/page.ts";
import {
  agentsReport,
  CONTROLS,
  largeReport,
  MARKUP,
  reference,
  reportSaying,
  SPELLED,
  upgradeReport,
} from "../unit/reports/samples.ts";
import { browserArguments, findBrowser } from "../../e2e/shared/browser.ts";

let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: findBrowser(), args: browserArguments });
});
afterAll(() => browser?.close());

/** Every page must load with no request and no error. */
async function open(report, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("request", (request) => faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.setContent(renderHtml(report));
  return page;
}

const visibleText = (page) => page.locator("main").innerText();

test("it leads with what changed, and has a row for each tool", async () => {
  const page = await open(upgradeReport());
  expect(await page.locator("h3").first().innerText()).toBe(
    "19 tools are lost in the upgrade from OpenClaw 2026.4.9 to 2026.5.3",
  );
  expect(await page.locator(".tool").count()).toBe(21);
  expect(await page.locator(".tool", { hasText: "docs_read" }).locator("td").allInnerTexts()).toEqual([
    "! dispatched",
    "✗ undeclared-tool",
  ]);
});

test("the keyboard alone finds a tool and opens its log and its call", async () => {
  const page = await open(upgradeReport());
  expect(await visibleText(page)).not.toContain("Holidays");
  await page.keyboard.press("/");
  await page.keyboard.type("docs_read");
  expect(await page.locator("#shown").innerText()).toBe("1 of 21 tools shown");
  for (const key of ["Tab", "Tab", "Enter", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  expect(await visibleText(page)).toContain("[plugins] pinchy-docs loaded");
  expect(await page.locator(".calls:visible").innerText()).toMatch(/dispatched.*"path": .*Holidays/s);
});

test("calls open with scripts off", async () => {
  const page = await open(reference, { javaScriptEnabled: false });
  await page.getByText("docs_read", { exact: true }).click();
  expect(await visibleText(page)).toContain("Holidays");
});

test("it follows the light or dark preference", async () => {
  const page = await open(reference);
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  };
  expect(await brightness("light")).toBeGreaterThan(200);
  expect(await brightness("dark")).toBeLessThan(50);
});

test("it fits a phone", async () => {
  const page = await open(upgradeReport(), { viewport: { width: 375, height: 700 } });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
});

test("500 tools can be filtered, and no call is laid out until it is opened", async () => {
  const page = await open(largeReport());
  expect(await page.locator(".calls:visible").count()).toBe(0);
  await page.getByLabel("Only what needs attention").check();
  expect(await page.locator(".tool:visible").count()).toBe(100);
  await page.getByLabel("Filter tools").fill("crashed 3_42");
  expect(await page.locator(".tool:visible th").allInnerTexts()).toEqual(["tool_3_42"]);
});

test("it shows the agents and the baseline", async () => {
  const page = await open(applyBaseline(agentsReport(), reference));
  expect(await page.getByRole("table", { name: "Tools by agent" }).innerText()).toMatch(
    /crm_wipe\s+✓ callable\s+· hidden: tools.deny/,
  );
  expect(await visibleText(page)).toContain("pinchy-web: has vanished");
});

test("markup and escape codes stay text", async () => {
  const elements = (page) =>
    page.evaluate(() => [...document.querySelectorAll("*")].map((each) => [each.tagName, ...each.getAttributeNames()]));
  const page = await open(reportSaying(MARKUP + CONTROLS));
  expect(await elements(page)).toEqual(await elements(await open(reportSaying("plain"))));
  for (const place of [".tool summary", ".calls .verbatim", ".call dd:last-child pre", ".log pre"]) {
    expect(await page.locator(place).first().textContent()).toBe(MARKUP + SPELLED);
  }
});
