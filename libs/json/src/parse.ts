import { MAX_DEPTH, sizeOf } from './size.ts';

/** Undefined if the text is not JSON, or is nested more than 100 levels deep. */
export function parseJson(text: string): unknown {
  const value = parseDeepJson(text);
  return sizeOf(value).depth > MAX_DEPTH ? undefined : value;
}

/** For a caller that bounds the depth itself. The parser's error is dropped because it quotes the text, which may be secret. */
export function parseDeepJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
