// One stream's results: the most recent, and then the live feed, in batches.

import { call, openSocket } from "./api.js";

const RECENT = 200;
const BATCH_MS = 50;

export class Feed {
  #path;
  #onBatch;
  #cursor = null; // of the last result handed on
  #connection = null;

  constructor(stream, onBatch) {
    this.#path = `v1/streams/${encodeURIComponent(stream)}/detections`;
    this.#onBatch = onBatch;
  }

  /** Connect, unless connected. After a fault, call it again. */
  async open() {
    if (this.#connection) return;
    const connection = (this.#connection = {});
    const current = () => this.#connection === connection;
    const recent = await call(`${this.#path}?limit=${RECENT}`).catch(() => null);
    if (!current()) return;
    if (!recent) return this.close();

    const seen = recent.results.findIndex((result) => result.cursor === this.#cursor);
    this.#hand({ results: recent.results.slice(seen + 1), skipped: 0 });
    const query = { after: recent.cursor, include: "detections,plots,preview", batch_ms: BATCH_MS };
    connection.socket = openSocket(`${this.#path}?${new URLSearchParams(query)}`);
    connection.socket.onclose = () => current() && this.close();
    connection.socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#hand(message.gap ? { results: [], skipped: message.gap.missed ?? 0 } : message);
    };
  }

  close() {
    this.#connection?.socket?.close();
    this.#connection = null;
  }

  #hand(batch) {
    this.#cursor = batch.results.at(-1)?.cursor ?? this.#cursor;
    this.#onBatch(batch);
  }
}
