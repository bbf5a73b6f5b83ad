// Keystone counts a user's failed logins until one succeeds, and clouds that lock accounts usually do so at six.
import { OpenStackError, type Cloud } from 'openstack-client-ts';

const MINUTE = 60_000;
/** After each refusal. Past the end, a password waits for a person; an application credential locks nothing. */
const PAUSES_MS = [MINUTE / 2, 5 * MINUTE, 60 * MINUTE, 360 * MINUTE];
/** One `kubectl annotate --all` reaches us once for each KeyPair, and is one request to retry. */
const SAME_REQUEST_MS = MINUTE / 2;
const HOW = 'change the credentials, or set the annotation flotilla.io/reconcile to a new value';

/** Spaces out the logins of one set of credentials that Keystone refuses, whichever KeyPairs ask for them. */
export class LoginBackOff {
  readonly #canLock: boolean;
  readonly #now: () => number;
  #refusals = 0;
  #held: { readonly error: OpenStackError; readonly until: number } | undefined;
  #lastRequest: { readonly cause: string; readonly at: number } | undefined;
  #running: Promise<unknown> | undefined;

  constructor(credentials: Cloud['credentials'], now: () => number) {
    this.#canLock = 'password' in credentials;
    this.#now = now;
  }

  /** Lets the next login through. */
  retry(cause: string): void {
    const repeated = this.#lastRequest?.cause === cause && this.#now() < this.#lastRequest.at + SAME_REQUEST_MS;
    this.#lastRequest = { cause, at: this.#now() };
    if (!repeated) this.#held = undefined;
  }

  /** Runs the login, or fails as the last one did. */
  async attempt<T>(logIn: () => Promise<T>): Promise<T> {
    // One that is under way may be about to be refused.
    if (this.#running) await this.#running.catch(() => undefined);
    if (this.#held && this.#now() < this.#held.until) throw this.#held.error;
    const running = this.#record(logIn());
    this.#running = running;
    return running.finally(() => (this.#running = undefined));
  }

  async #record<T>(login: Promise<T>): Promise<T> {
    try {
      const token = await login;
      this.#refusals = 0;
      return token;
    } catch (error) {
      if (!(error instanceof OpenStackError) || error.kind !== 'unauthorized') throw error;
      const pause = PAUSES_MS[this.#refusals++] ?? (this.#canLock ? Infinity : Math.max(...PAUSES_MS));
      const next =
        pause === Infinity
          ? `No more logins are tried, so that the account is not locked. To try again, ${HOW}`
          : `Logins are tried less and less often. To try now, ${HOW}`;
      this.#held = { error: new OpenStackError(error.kind, `${error.message}. ${next}`), until: this.#now() + pause };
      throw this.#held.error;
    }
  }
}
