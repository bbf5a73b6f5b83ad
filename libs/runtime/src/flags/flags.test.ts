import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { checkFlags, describeFlags, readFlags } from './flags.ts';
import { childFlags, parseAddress, serveFlags } from './settings.ts';

const own = z.object({
  routerImage: z.string().default('a').describe('The image.').meta({ env: 'IMAGE', short: '-i' }),
  hosts: z.array(z.string()).default([]),
});
const groups = [own, childFlags, serveFlags];
const parse = (line, env = {}) => {
  const given = readFlags(groups, line.split(' ').filter(Boolean), env);
  return Object.assign({}, ...groups.map((group) => checkFlags(group, given)));
};

describe('flags', () => {
  it.each([
    ['', {}, { routerImage: 'a', hosts: [], leaderElect: false, concurrent: 16, childLabels: {} }],
    ['', { IMAGE: 'b' }, { routerImage: 'b' }],
    ['', { IMAGE: '' }, { routerImage: 'a' }],
    ['--router-image=c=d', { IMAGE: 'b' }, { routerImage: 'c=d' }],
    ['--hosts a,b --hosts=c --concurrent 3', {}, { hosts: ['a', 'b', 'c'], concurrent: 3 }],
    ['--leader-elect --hosts=', {}, { leaderElect: true, hosts: [] }],
    ...['-i b', '-i=b', '-ib'].map((line) => [line, {}, { routerImage: 'b' }]),
    ['-i -', {}, { routerImage: '-' }],
    ['--restart-window=', {}, { restartWindow: undefined }],
    ['--leader-elect=false', {}, { leaderElect: false }],
    ['--child-labels={"a":"b,c"}', {}, { childLabels: { a: 'b,c' } }],
  ])('reads "%s" with %j', (line, env, expected) => {
    expect(parse(line, env)).toMatchObject(expected);
  });

  it.each([
    ['--leader-election', 'unknown flag --leader-election'],
    ['-leader-elect', 'unknown flag -leader-elect'],
    ['--', 'unknown flag --'],
    ['--leader-elect false', 'unknown argument false'],
    ['serve', 'unknown argument serve'],
    ['--concurrent', '--concurrent needs a value'],
    ['--concurrent=many', '--concurrent: '],
    ['--leader-elect=maybe', '--leader-elect: '],
    ['--child-labels=a=b', '--child-labels: must be a JSON object'],
    ['--metrics-bind-address=8080', '--metrics-bind-address: must be HOST:PORT'],
  ])('refuses %s', (line, message) => {
    expect(() => parse(line)).toThrow(message);
  });

  it.each(['--router-image=b', '-i b'])('gives "%s" to both flags of one name', (line) => {
    const twin = z.object({ routerImage: z.string().default('c') });
    const given = readFlags([own, twin], line.split(' '), {});
    expect([own, twin].map((group) => checkFlags(group, given).routerImage)).toEqual(['b', 'b']);
  });

  it('describes a flag with its variable and default', () => {
    expect(describeFlags([own])).toContain('-i, --router-image=TEXT\n      The image. Env: IMAGE. Default: a');
  });

  it('reads addresses', () => {
    expect(['0', ':80', '[::1]:80'].map(parseAddress)).toEqual([
      undefined,
      { host: undefined, port: 80 },
      { host: '::1', port: 80 },
    ]);
  });
});
