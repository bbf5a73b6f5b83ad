/** What went wrong. Decide by this, since messages may be reworded. */
export type ErrorKind =
  /** There are no settings, or no cloud of that name. */
  | 'not-configured'
  /** The settings cannot be used, match nothing in the catalog, or name a host that is not allowed. */
  | 'misconfigured'
  /** Keystone refuses the credentials, or Nova refuses their token or the action. */
  | 'unauthorized'
  /** Nova refuses the keypair's name or key. */
  | 'invalid'
  /** Nova is too old for the request. */
  | 'unsupported'
  | 'conflict'
  | 'quota'
  /** No reply in time, or one that makes no sense. A write may or may not have been carried out. */
  | 'unavailable';

/**
 * The message is the same each time that a failure recurs, and is safe to show: it holds no secret, no excerpt of
 * `clouds.yaml` and no error text from a server. For that reason it has no `cause` either.
 */
export class OpenStackError extends Error {
  override readonly name = 'OpenStackError';
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

/** A host that `allowedHosts` does not cover. Nothing was sent to it. */
export class HostNotAllowedError extends OpenStackError {
  constructor(message: string) {
    super('misconfigured', message);
  }
}

export const misconfigured = (message: string): OpenStackError => new OpenStackError('misconfigured', message);
export const unavailable = (message: string): OpenStackError => new OpenStackError('unavailable', message);

/** The code of a system error, such as `ECONNREFUSED`. Its message may quote an address, a certificate or a proxy. */
export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : 'unknown error';
}
