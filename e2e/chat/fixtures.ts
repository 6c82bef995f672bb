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

  // Each message opens a conversation of its own. In one that has a reply, the page may still think that the agent is
  // at work, and then queues the next message or steers it into the finished turn.
  chat: async ({ page, gateway, unique }, use) => {
    const pane = page.getByRole("region", { name: "Chat", exact: true });
    let opened = 0;
    await use(async (message) => {
      await page.goto(`${gateway.url}/chat/smithers/~key/${unique}n${++opened}#token=${gateway.token}`);
      // The composer shows earlier than this greeting, but holds a message back until the history is loaded.
      await expect(pane.locator(".agent-chat__welcome")).toBeVisible(PATIENCE);
      await pane.getByRole("textbox", { name: "Chat composer" }).fill(message, PATIENCE);
      await pane.getByRole("button", { name: "Send message" }).click(PATIENCE);
      // On the whole pane, so that a failure shows what the page said instead.
      await expect(pane).toContainText("answered:", PATIENCE);
      await expect(pane.getByRole("button", { name: "Stop generating" })).toBeHidden(PATIENCE);
      return pane.locator(".chat-group.assistant .chat-text").last().innerText();
    });
  },
});
