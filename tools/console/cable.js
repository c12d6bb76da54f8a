// A relay on loopback between the browser and the daemon, which a test can cut.

import { once } from "node:events";
import { connect, createServer } from "node:net";

export class Cable {
  #sockets = new Set();
  #isCut = false;
  #server;

  static async to(url) {
    const cable = new Cable();
    cable.#server = createServer((near) => cable.#join(near, Number(new URL(url).port))).listen(
      0,
      "127.0.0.1",
    );
    await once(cable.#server, "listening");
    cable.url = `http://127.0.0.1:${cable.#server.address().port}`;
    return cable;
  }

  #join(near, port) {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      this.#sockets.add(from);
      from.on("data", (bytes) => this.#isCut || to.write(bytes));
      from.on("error", () => to.destroy());
      from.on("close", () => this.#isCut || to.end());
    }
  }

  /** As with a pulled plug, neither end is told. */
  cut() {
    this.#isCut = true;
  }

  /** Connections that lost bytes cannot go on. */
  mend() {
    this.#sockets.forEach((socket) => socket.destroy());
    this.#sockets.clear();
    this.#isCut = false;
  }

  close() {
    this.mend();
    this.#server.close();
  }
}
