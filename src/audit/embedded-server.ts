// A process of its own: `embedded-server <data folder> [port]`. With no port it only creates the data folder.
import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";

const [folder, port] = process.argv.slice(2);
const db = await PGlite.create(folder);
if (port === undefined) {
  await db.close();
} else {
  const server = new PGLiteSocketServer({ db, host: "127.0.0.1", port: Number(port), maxConnections: 32 });
  await server.start().catch((error: unknown) => {
    // Uncaught, the reason would stand among lines of minified source.
    console.error(String(error));
    process.exit(1);
  });
  console.log("listening");
}
