import type { Obj } from '@flotilla/runtime';

const stem = ({ metadata }: Obj): string => `${metadata.name.replaceAll('.', '-').slice(0, 57)}-`;

/** Names the Secret, and the keypair unless `spec.name` does. Every retry arrives at the same name. */
export function generatedName(keyPair: Obj): string {
  return stem(keyPair) + (keyPair.metadata.uid ?? '').slice(0, 8);
}

/** Whether a KeyPair of this name, under any uid, could have generated `name`. */
export function hasGeneratedForm(name: string, keyPair: Obj): boolean {
  return continues(name, stem(keyPair), /^[0-9a-f]{8}$/);
}

export function hasKupenstackForm(name: string, { metadata }: Obj): boolean {
  return continues(name, `${metadata.name}-`.slice(0, 58), /^[a-z0-9]{5}$/);
}

function continues(name: string, start: string, rest: RegExp): boolean {
  return name.startsWith(start) && rest.test(name.slice(start.length));
}
