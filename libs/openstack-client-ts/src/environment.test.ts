import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { loadCloud } from './index.ts';

const HOME = mkdtempSync(join(tmpdir(), 'openstack-client-'));
mkdirSync(join(HOME, '.config/openstack'), { recursive: true });
afterAll(() => rmSync(HOME, { recursive: true }));

function write(name, text) {
  writeFileSync(join(HOME, name), text);
  return join(HOME, name);
}
const clouds = (user, more = '') =>
  `clouds: {a: {auth: {auth_url: "http://id.test", username: ${user}, password: old}, ${more}}}`;

test('takes the first clouds.yaml, lays secure.yaml over it, and sees changes', async () => {
  write('.config/openstack/clouds.yaml', clouds('home'));
  const env = { HOME, OS_CLOUD: 'a', OS_CLIENT_CONFIG_FILE: join(HOME, 'named.yaml'), OS_USERNAME: 'ignored' };
  expect((await loadCloud(env)).credentials).toMatchObject({ user: { name: 'home' }, password: 'old' });
  write('named.yaml', clouds('named'));
  write('.config/openstack/secure.yaml', 'clouds: {a: {auth: {password: new}}}');
  expect((await loadCloud(env)).credentials).toMatchObject({ user: { name: 'named' }, password: 'new' });
});

test('reads the file that cacert names, or says that it is missing', async () => {
  const env = { HOME, OS_CLOUD: 'a', OS_CLIENT_CONFIG_FILE: write('tls.yaml', clouds('u', 'cacert: ~/ca.pem')) };
  await expect(loadCloud(env)).rejects.toThrow('the file that cacert names does not exist');
  write('ca.pem', 'PEM');
  expect((await loadCloud(env)).ca).toBe('PEM');
});

test('a file beside clouds.yaml wins over the path, and a profile is found there', async () => {
  mkdirSync(join(HOME, 'mounted'));
  const paths = `cacert: /nonexistent/ca.pem, cert: ${write('me.pem', 'path')}, key: ${write('me.key', 'KEY')}`;
  const env = {
    OS_CLOUD: 'a',
    OS_CLIENT_CONFIG_FILE: write('mounted/clouds.yaml', clouds('u', `profile: p, ${paths}`)),
  };
  write('mounted/cacert', 'CA');
  write('mounted/cert', 'beside');
  write('mounted/clouds-public.yaml', 'public-clouds: {p: {regions: [One, Two]}}');
  expect(await loadCloud(env)).toMatchObject({
    region: 'One',
    ca: 'CA',
    clientCertificate: { cert: 'beside', key: 'KEY' },
  });
});

test('skips the usual folders if it may not enter them, but not a file that is named', () => {
  const closed = join(HOME, 'closed');
  mkdirSync(closed);
  chmodSync(HOME, 0o755);
  const script = `
    const { loadCloud } = await import(${JSON.stringify(import.meta.resolve('./index.ts'))});
    const load = (file) => loadCloud({ HOME: '${closed}', OS_CLOUD: 'a', OS_CLIENT_CONFIG_FILE: file });
    await load('${write('open.yaml', clouds('u'))}'); // loads the parser while we still may
    process.chdir('${closed}');
    (await import('node:fs')).chmodSync('.', 0);
    if (process.getuid() === 0) process.setuid(1000680000);
    console.log((await load('${HOME}/open.yaml')).authUrl);
    console.log(await load('${closed}/clouds.yaml').catch((error) => error.message));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  chmodSync(closed, 0o700);
  expect(output).toBe('http://id.test/v3\nclouds.yaml cannot be read (EACCES)\n');
});

test('without OS_CLOUD, takes the variables', async () => {
  const env = {
    OS_AUTH_URL: 'http://id.test',
    OS_USER_ID: 'u',
    OS_PASSWORD: 'p',
    OS_TENANT_ID: 't',
    OS_REGION_NAME: '',
  };
  expect(await loadCloud(env)).toEqual({
    authUrl: 'http://id.test/v3',
    credentials: { user: { id: 'u' }, password: 'p', project: { id: 't' } },
    interfaces: ['public'],
    verify: true,
  });
  await expect(loadCloud({})).rejects.toMatchObject({ kind: 'not-configured' });
});
