import type { OutgoingHttpHeaders } from 'node:http2';
import type { Readable } from 'node:stream';

/** A reply's body, in the shape of an HTTP/2 stream. It first emits `response` with the headers and `:status`. */
export interface ReplyStream extends Readable {
  /** Set if an HTTP/2 stream was reset. */
  readonly rstCode?: number;
  close?(code: number): void;
}

/** One socket to the API server. */
export interface Connection {
  readonly closed: Promise<void>;
  /** Aborts when the connection takes no new request, though open ones may finish. */
  readonly retired: AbortSignal;
  /** A request that is made in this tick goes out at once. */
  readonly hasRoom: boolean;
  request(headers: OutgoingHttpHeaders, body: string | undefined): ReplyStream;
  /** Something arrived, so the connection is alive. */
  heard?(): void;
  retire(): void;
  destroy(error?: Error): void;
}
