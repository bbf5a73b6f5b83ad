import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoted, Shell } from './shell.ts';

test('a shell reads quoted words as they were', async () => {
  const text = fc.string({ unit: fc.constantFrom(...`a= '"\\$\`*?~#;&|<>(){}![]\n-é`) });
  const words = await fc.sample(text, { seed: 1, numRuns: 500 });
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(quoted).join(' ')}`], { encoding: 'utf8' });
  expect(printed.split('\0').slice(0, -1)).toEqual(words);
});

test('commands go to the cluster that was examined', () => {
  const shell = new Shell({ context: 'east coast', output: 'json' });
  expect(shell.kubectl('get', 'pods')).toBe("kubectl '--context=east coast' get pods");
  expect(shell.flotilla('status')).toBe("flotilla status '--context=east coast'");
});
