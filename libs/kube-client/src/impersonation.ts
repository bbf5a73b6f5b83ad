/** Whom to act as, under the names that a kubeconfig and kubectl's flags use. */
export interface Impersonation {
  readonly as?: string;
  readonly 'as-uid'?: string;
  readonly 'as-groups'?: readonly string[] | null;
  readonly 'as-user-extra'?: Readonly<Record<string, readonly string[]>> | null;
}

/** As in kubectl, each field of `overrides` that is set replaces that of `stored`, and the others stay. */
export function impersonationHeaders(stored: Impersonation, overrides: Impersonation = {}): Record<string, string[]> {
  const headers: Record<string, string[]> = {};
  const add = (name: string, value: string | readonly string[] | null | undefined): void => {
    if (!value?.length) return;
    const texts = [value].flat();
    if (texts.some((text) => /\p{Cc}/u.test(text))) throw new Error(`the ${name} to act as has a control character`);
    // Node writes a header as Latin-1, and the server reads it as UTF-8.
    headers[`impersonate-${name}`] = texts.map((text) => Buffer.from(text).toString('latin1'));
  };
  for (const source of [stored, overrides]) {
    add('user', source.as);
    add('uid', source['as-uid']);
    add('group', source['as-groups']);
    for (const [key, values] of Object.entries(source['as-user-extra'] ?? {}))
      add(`extra-${encodeURIComponent(key)}`, values);
  }
  if (Object.keys(headers).length > 0 && !headers['impersonate-user'])
    throw new Error('a group or a uid to act as needs a user too: give --as, or `as` in the kubeconfig');
  return headers;
}
