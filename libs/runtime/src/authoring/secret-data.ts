import type { Secret } from '@flotilla/kube-client/kinds';

/** One key of a Secret as text, or undefined if the Secret or the key is missing. */
export function secretText(secret: Secret | undefined, key: string): string | undefined {
  const encoded = secret?.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
  return encoded === undefined ? undefined : Buffer.from(encoded, 'base64').toString();
}

/** Texts in the form that a Secret's `data` takes. */
export function secretData(texts: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}
