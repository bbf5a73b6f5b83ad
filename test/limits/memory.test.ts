import { limitsFor, PAGES_AT_ONCE } from '@flotilla/informers';
import { expect, test } from 'vitest';
import { loadOperator, OPERATORS } from '../../tools/generate/project.ts';

const MiB = 2 ** 20;
/** The live heap of an idle operator, rounded up. */
const CODE = 16 * MiB;
/** Three quarters of a memory limit of 128Mi, 256Mi, 1Gi and 8Gi, as the charts set them. */
const HEAPS = [96, 192, 768, 6144].map((size) => size * MiB);

const operators = await Promise.all(OPERATORS.map(loadOperator));

test.for(operators)('all memory budgets of $name together fit the heap', ({ memoryShare = 0 }) => {
  for (const heap of HEAPS) {
    const { ordinaryObjects, largeObjects, smallReconciles, allReconciles, page, ...parts } = limitsFor(
      heap,
      memoryShare,
    );
    const cache = ordinaryObjects + largeObjects + smallReconciles + allReconciles + PAGES_AT_ONCE * page;
    expect(CODE + cache + memoryShare * heap).toBeLessThan(heap);
    // These are parts of those. A new limit must be added to the sum, or here.
    expect(Object.keys(parts)).toEqual(['oneReconcile', 'oneSmallReconcile', 'listedFromNamespace']);
    expect(parts.oneReconcile).toBeLessThanOrEqual((2 / 3) * allReconciles);
  }
});

test('an operator cannot take the memory that the cache needs', () => {
  expect(() => limitsFor(192 * MiB, 0.9)).toThrow('at most 0.5');
});
