/** JSON leaves these as they are, but YAML 1.1 takes them for line breaks, or refuses them. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** A value as one line of JSON that any YAML parser reads back unchanged: `no`, `0640` and `1:30` stay text. */
export function flowYaml(value: unknown): string {
  const wellFormed = (_: string, inner: unknown): unknown => (typeof inner === 'string' ? inner.toWellFormed() : inner);
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, wellFormed).replace(UNPRINTABLE, escape);
}
