// One walk over a YAML document, before it becomes values: where each field is, and how much its aliases would make of it.
import { isAlias, isMap, isNode, isScalar, isSeq, type Node } from 'yaml';

export const MAX_DEPTH = 100;
/** The library searches the whole document for the anchor of each. */
const MAX_ALIASES = 1000;

export type Refuse = (offset: number, reason: string) => Error;

export interface Outline {
  readonly offset: number;
  readonly parts?: Outline[] | Map<string, Outline>;
}

export interface Size {
  values: number;
  bytes: number;
}

interface Anchored {
  readonly outline: Outline;
  readonly size: Size;
  readonly height: number;
}

/** `size` counts an anchor's content once more for each alias, and may not pass `limit`. */
export function outlineOf(root: unknown, limit: Size, refuse: Refuse): { outline: Outline; size: Size } {
  const size = { values: 0, bytes: 0 };
  const anchors = new Map<string, Anchored | undefined>();
  let aliases = 0;
  let deepest = 0;

  function walk(node: unknown, depth: number, offset = startOf(node)): Outline {
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target)
        throw refuse(offset, 'not valid YAML: a value that starts with "*" needs quotes, or an anchor before it');
      if (++aliases > MAX_ALIASES) throw refuse(offset, `one document has more than ${MAX_ALIASES} aliases`);
      grow(target.size, depth + target.height, offset);
      return { offset, parts: target.outline.parts };
    }
    const anchor = isNode(node) ? node.anchor : undefined;
    const [before, outer] = [{ ...size }, deepest];
    if (anchor) anchors.set(anchor, undefined);
    deepest = 0;
    // Measuring also flattens a quoted text, which the parser builds at some 30 bytes a character.
    grow({ values: 1, bytes: isScalar(node) ? Buffer.byteLength(String(node.source)) : 0 }, depth, offset);
    const outline = { offset, parts: isNode(node) ? partsOf(node, depth + 1) : undefined };
    const own = { values: size.values - before.values, bytes: size.bytes - before.bytes };
    if (anchor) anchors.set(anchor, { outline, size: own, height: deepest - depth });
    deepest = Math.max(deepest, outer);
    return outline;
  }

  function grow({ values, bytes }: Size, depth: number, offset: number): void {
    if (depth > MAX_DEPTH) throw refuse(offset, `nested more than ${MAX_DEPTH} levels deep`);
    deepest = Math.max(deepest, depth);
    size.values += values;
    size.bytes += bytes;
    if (size.values <= limit.values && size.bytes <= limit.bytes) return;
    const passed = size.values > limit.values ? `${limit.values} values` : `${limit.bytes / 1024} KiB`;
    throw refuse(offset, `one document has more than ${passed}, with its aliases written out`);
  }

  function partsOf(node: Node, depth: number): Outline['parts'] {
    if (isSeq(node)) return node.items.map((item) => walk(item, depth));
    if (!isMap(node) || node.items.length === 0) return undefined;
    const parts = new Map<string, Outline>();
    for (const { key, value } of node.items) {
      const { offset } = walk(key, depth);
      if (!isScalar(key)) throw refuse(offset, 'not valid YAML: a key must be plain text');
      const step = String(key.value);
      // The value of the merge key `<<` is a symbol, and it may be repeated.
      if (parts.has(step) && typeof key.value !== 'symbol')
        throw refuse(offset, 'not valid YAML: a key is given twice');
      parts.set(step, walk(value, depth, offset));
    }
    return parts;
  }

  return { outline: walk(root, 0), size };
}

function startOf(node: unknown): number {
  return (isNode(node) ? node.range?.[0] : undefined) ?? 0;
}

/** The outline of a field such as `.spec.ports[0].name`, or of the nearest thing above it that is written down. */
export function outlineAt(outline: Outline, field: string): Outline {
  const { parts } = outline;
  // A key may have dots of its own, so each place where it could end is tried.
  for (const { index } of field.matchAll(/(?=[.[]|$)/g)) {
    const step = field.slice(1, index);
    const part = Array.isArray(parts) ? parts[Number.parseInt(step)] : index > 0 && parts?.get(step);
    if (part) return outlineAt(part, field.slice(index));
  }
  return outline;
}
