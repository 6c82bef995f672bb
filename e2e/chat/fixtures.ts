import { browserArguments, findBrowser } from "../shared/browser.ts";
import { expect, test as base } from "../shared/fixtures.ts";

export { expect };

interface ChatFixtures {
  /** Types a message into OpenClaw's own chat page, and gives the reply that the page shows. */
  chat: (message: string) => Promise<string>;
}

/** The page is large, and the gateway's first answers to it are slow. */
const PATIENCE = { timeout: 90_000 };

export const test = base.extend<ChatFixtures>({
  launchOptions: ({ launchOptions }, use) =>
    use({ ...launchOptions, executablePath: findBrowser(), args: browserArguments }),

  chat: async ({ page, gateway }, use) => {
    await page.goto(`${gateway.url}/chat/smithers#token=${gateway.token}`);
    const replies = page.locator(".chat-group.assistant .chat-text");
    await use(async (message) => {
      await page.getByRole("textbox", { name: "Chat composer" }).fill(message, PATIENCE);
      const earlier = await replies.count();
      await page.getByRole("button", { name: "Send message" }).click(PATIENCE);
      await expect(replies.nth(earlier)).toContainText("answered:", PATIENCE);
      return replies.nth(earlier).innerText();
    });
  },
});
