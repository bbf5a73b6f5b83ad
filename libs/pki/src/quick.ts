// Shortcuts for a short-lived process that stores no key, such as a preview.
let quick = false;

/** Makes every later key of this process P-256, which takes far less time, and keeps what is parsed, keys too. */
export function useQuickKeys(): void {
  quick = true;
}

export const isQuick = (): boolean => quick;

/** `parse`, but after `useQuickKeys` only once for each text. */
export function parsedOnce<T>(parse: (pem: string) => T | undefined): (pem: string) => T | undefined {
  const known = new Map<string, T | undefined>();
  return (pem) => {
    if (!quick) return parse(pem);
    if (!known.has(pem)) known.set(pem, parse(pem));
    return known.get(pem);
  };
}
