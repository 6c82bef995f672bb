import { once } from "node:events";
import { createServer } from "node:net";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../src/system/http.ts";
import { builtFile } from "../../src/system/package.ts";
import { newProject } from "../gateway/project.ts";

const built = (file) => JSON.stringify(pathToFileURL(builtFile(file)).href);

test("calls to loopback bypass the process's proxy, and others take it", async () => {
  const server = await listen({ fetch: () => Response.json({ value: "direct" }) });
  const asked: string[] = [];
  const proxy = createServer((socket) =>
    socket.once("data", (data) => {
      asked.push(String(data).split(" ")[1]);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    }),
  ).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => (proxy.close(), server.stop()));
  const { port } = proxy.address() as { port: number };

  // NODE_USE_ENV_PROXY sets the same dispatcher, but only on newer releases of Node.
  const project = newProject({
    "calls.mjs": `import undici from ${JSON.stringify(import.meta.resolve("undici"))};
      import { answers } from ${built("system/http.js")};
      import { connectMock } from ${built("mocks/client.js")};
      undici.setGlobalDispatcher(new undici.ProxyAgent("http://127.0.0.1:${port}"));
      console.log(await answers("${server.url}"), (await connectMock("${server.url}").state("/")).value);
      await answers("http://service.invalid:8080");`,
  });

  expect((await project.run(process.execPath, ["calls.mjs"])).all).toBe("true direct");
  expect(asked).toEqual([expect.stringContaining("service.invalid:8080")]);
});
