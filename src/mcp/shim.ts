// The host starts this in a server's place. It joins its standard streams to the kit, which starts the server itself.
import { connect } from "node:net";

const [port, token] = process.argv.slice(2);
const kit = connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
kit.write(`${JSON.stringify({ token, env: process.env })}\n`);
process.stdin.pipe(kit).pipe(process.stdout);
kit.on("error", () => undefined);
kit.on("close", () => process.stdout.write("", () => process.exit(1)));
