import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** These start several control planes or builds, use every core, or rewrite `dist`, so nothing runs beside them. */
const ALONE = [
  'test/faults/**/*.test.ts',
  'test/simulation/simulation.test.ts',
  'test/package/**/*.test.ts',
  'test/tools/{monorepo,start}.test.ts',
];

const withServers = {
  // The fault suite runs its six operators side by side.
  maxConcurrency: 6,
  testTimeout: 2 * MINUTE,
  hookTimeout: 3 * MINUTE,
  expect: { poll: { timeout: MINUTE / 2, interval: 100 } },
};

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['{apps,libs,tools}/**/*.test.ts'], testTimeout: MINUTE / 2 } },
      {
        test: {
          ...withServers,
          name: 'cluster',
          include: ['test/**/*.test.ts'],
          // The last two run in namespaces of their own, with configurations of their own.
          exclude: [...ALONE, 'test/node/**', 'test/argocd/**'],
          // Each file starts a control plane and keeps about one core busy.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      { test: { ...withServers, name: 'alone', include: ALONE, fileParallelism: false, sequence: { groupOrder: 2 } } },
    ],
  },
});
