import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { YamlError } from './errors.ts';

/** UTF-8, or UTF-16 with a byte-order mark. Anything else is refused: a guess could turn a password into another. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new YamlError(file, undefined, 'this is not UTF-8 text; save the file as UTF-8');
  }
}
