import { once } from "node:events";
import { json } from "node:stream/consumers";

export default {
  register(api) {
    const command = (name, handler, rest) =>
      api.registerCommand({ name, description: `The ${name} specimen`, handler, ...rest });
    const route = (path, handler, auth = "plugin") => api.registerHttpRoute({ path, auth, handler });
    command("Forecast", ({ args = "Oslo" }) => ({ text: `**Sunny** in ${args}` }), { acceptsArgs: true });
    command("hands-on", () => ({ continueAgent: true }));
    command("keeps-quiet", () => ({ suppressReply: true }));
    command("declines", () => ({ text: "Sign in first.", isError: true }));
    command("on-telegram", () => ({ text: "Sunny" }), { channels: ["telegram"] });
    route("/odd/guarded", (_request, response) => response.end("Sunny"), "gateway");
    route("/odd/signed", (_request, response) => response.writeHead(401).end());
    route("/odd/passes-on", () => false);
    route("/odd/later", (request, response) => void request.on("end", () => response.end()).resume());
    route("/odd/stream", (request, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).write("data: sunny\n\n");
      return once(response, "close");
    });
    route("/odd/json", async (request, response) => response.end(JSON.stringify(await json(request))));
    api.registerGatewayMethod(
      "odd.responds",
      ({ respond }) => void setImmediate(() => respond(true, { sky: "sunny" })),
    );
    api.registerGatewayMethod("odd.returns", () => ({ sky: "sunny" }));
    api.registerGatewayMethod("odd.wantsCity", ({ params }) => {
      if (!params.city) throw new Error("Name a city.");
      return { sky: "sunny" };
    });
    api.registerService({ id: "wants-login", start: () => Promise.reject(new Error("Sign in first.")) });
    command("logs-arguments", ({ args }) => (api.logger.info(`Got ${args}`), { text: "Sunny" }));
    route(
      "/odd/quiet-stream",
      (_request, response) => void response.writeHead(200, { "content-type": "text/event-stream" }),
    );
    api.registerGatewayMethod("odd.saysNo", () => ({ ok: false, error: "Name a city." }));
  },
};
