import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['{apps,libs,tools}/**/*.test.ts'], testTimeout: MINUTE / 2 } },
      {
        test: {
          name: 'cluster',
          include: ['test/**/*.test.ts'],
          // These run in namespaces of their own, with configurations of their own.
          exclude: ['test/node/**', 'test/argocd/**'],
          // Each file starts a control plane, and two at once starve each other on a small machine.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          // The fault suite runs its six operators side by side.
          maxConcurrency: 6,
          testTimeout: 2 * MINUTE,
          hookTimeout: 3 * MINUTE,
          expect: { poll: { timeout: MINUTE / 2, interval: 100 } },
        },
      },
    ],
  },
});
