import { expect, test } from 'vitest';
import { checkFlags } from '../flags/flags.ts';
import { childFlags, clusterFlags, serveFlags } from '../flags/settings.ts';
import { loopSettings } from './loop-settings.ts';

test("a revision is made of the operator's own version, its build, and the flags that can change a child", () => {
  const given = { restartWindow: 'manual' };
  const settings = Object.assign({}, ...[childFlags, clusterFlags, serveFlags].map((one) => checkFlags(one, given)));
  expect(loopSettings(settings, { routerImage: 'a' }, 'digest', '1.2.3').settings).toEqual({
    version: '1.2.3',
    build: 'digest',
    '--router-image': 'a',
    '--child-labels': {},
    '--child-annotations': {},
    '--workload-pull-secrets': [],
  });
});

test('a default window that cannot be read is refused', () => {
  expect(() => checkFlags(serveFlags, { restartWindow: 'Sat 02:00-04:00 Berlin' })).toThrow(
    '--restart-window: "Berlin" is not a time zone',
  );
});
