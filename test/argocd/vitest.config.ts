import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

export default defineConfig({
  // Each test goes on from the one before, so after a failure the rest would only time out.
  test: { include: ['test/argocd/*.test.ts'], bail: 1, testTimeout: 6 * MINUTE, hookTimeout: 3 * MINUTE },
});
