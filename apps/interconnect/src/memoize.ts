/**
 * Computes once for each object, for as long as that object lives. One reconcile plans several times with the same
 * resource, and what follows from the spec alone is the costly part.
 */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}
