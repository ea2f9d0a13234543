// Holds many Watch streams, a connection each, and counts those that have seen the text it is asked about.
import { once } from "node:events";
import { connect } from "node:net";

const { port, count, body: encoded } = JSON.parse(process.argv[2]);
const body = Buffer.from(encoded, "base64");
const head = `POST /flyteidl2.app.AppService/Watch HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/connect+proto\r\ncontent-length: ${body.length}\r\n\r\n`;
const lastChunks = [];

for (let index = 0; index < count; index++) {
  const socket = connect(port, "127.0.0.1");
  socket.write(Buffer.concat([Buffer.from(head), body]));
  lastChunks[index] = [];
  socket.on("data", (chunk) => {
    lastChunks[index] = [...lastChunks[index].slice(-2), chunk];
  });
  await once(socket, "data");
}
process.on("message", (text) =>
  process.send(lastChunks.filter((chunks) => Buffer.concat(chunks).includes(text)).length),
);
process.on("disconnect", () => process.exit());
process.send(count);
