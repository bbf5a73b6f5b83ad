/** One entry of a Status's `details.causes`. */
export interface StatusCause {
  /** Such as `spec.ports[0].name`. Empty if the server names no field. */
  readonly field: string;
  /** Such as `FieldValueDuplicate`. */
  readonly reason: string;
  readonly message: string;
}

/** The API server's refusal of a request. `message` is the server's own. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  /** The `reason` of the Status, such as `Conflict` or `Invalid`. */
  readonly reason: string;
  readonly retryAfterMs: number | undefined;
  /** What the server found wrong, field by field. Mostly empty but for `Invalid`. */
  readonly causes: readonly StatusCause[];

  constructor(
    code: number,
    reason: string,
    message: string,
    retryAfterMs?: number,
    causes: readonly StatusCause[] = [],
  ) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.retryAfterMs = retryAfterMs;
    this.causes = causes;
  }
}

/** A reply passed the caller's `maxBytes`. The rest of it was not read. */
export class ReplyTooLarge extends Error {
  override readonly name = 'ReplyTooLarge';
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
