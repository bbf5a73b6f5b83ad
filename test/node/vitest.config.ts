import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

export default defineConfig({
  test: {
    include: ['test/node/**/*.test.ts'],
    // The files share one cluster.
    fileParallelism: false,
    // Each test goes on from the one before, so after a few failures the rest would only time out.
    bail: 3,
    testTimeout: 5 * MINUTE,
    hookTimeout: 5 * MINUTE,
    expect: { poll: { timeout: 1.5 * MINUTE, interval: 500 } },
  },
});
