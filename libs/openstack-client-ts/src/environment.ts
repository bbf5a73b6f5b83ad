import { createReadStream } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { withCertificates, type Folder } from './certificates.ts';
import { cloudFrom, type Cloud } from './cloud.ts';
import { codeOf, misconfigured, OpenStackError } from './errors.ts';
import { documentOf } from './files.ts';
import { entryOf, settingsOf } from './layers.ts';
import type { Mapping } from './settings.ts';

const MAX_BYTES = 1024 * 1024;
const ABSENT = ['ENOENT', 'ENOTDIR', 'EISDIR'];
/** Under a uid that the image does not know, its home and working folders may be closed to us. */
const ABSENT_OR_CLOSED = [...ABSENT, 'EACCES'];

interface Found {
  readonly path: string;
  readonly document: unknown;
}

/** The cloud `OS_CLOUD` of the usual files or, without it, the `OS_*` variables. Every call reads the files anew. */
export async function loadCloud(env: NodeJS.ProcessEnv = process.env): Promise<Cloud> {
  const { entry, folder } = env.OS_CLOUD ? await fromFiles(env.OS_CLOUD, env) : { entry: fromVariables(env) };
  const profiles = folder && join(folder, 'clouds-public.yaml');
  const settings = await settingsOf(entry, async () => (await find('clouds-public', profiles, env))?.document);
  const files: Folder = {
    beside: async (name) => (folder === undefined ? undefined : read(join(folder, name), name, ABSENT)),
    async at(path, setting) {
      const what = `the file that ${setting} names`;
      const content = await read(path.replace(/^~(?=\/)/, env.HOME ?? '~'), what, ABSENT);
      if (!content) throw misconfigured(`${what} does not exist, and there is no ${setting} beside clouds.yaml`);
      return content;
    },
  };
  return withCertificates(cloudFrom(settings), settings, files);
}

function fromVariables(env: NodeJS.ProcessEnv): Mapping {
  if (!env.OS_AUTH_URL) throw new OpenStackError('not-configured', 'neither OS_CLOUD nor OS_AUTH_URL is set');
  const ours = Object.entries(env).filter(([name, value]) => value && /^OS_(?!TEST|STD|LOG)/.test(name));
  return new Map(ours.map(([name, value]) => [name.slice('OS_'.length).toLowerCase(), value]));
}

async function fromFiles(name: string, env: NodeJS.ProcessEnv): Promise<{ entry: Mapping; folder?: string }> {
  const clouds = await find('clouds', env.OS_CLIENT_CONFIG_FILE, env);
  if (!clouds) throw new OpenStackError('not-configured', `there is no clouds.yaml for the cloud "${name}"`);
  const secure = await find('secure', env.OS_CLIENT_SECURE_FILE, env);
  return { entry: entryOf(name, clouds.document, secure?.document), folder: dirname(clouds.path) };
}

/** The file at `first`, or else the first on openstacksdk's search path that may be read. */
async function find(stem: string, first: string | undefined, env: NodeJS.ProcessEnv): Promise<Found | undefined> {
  const configs = [env.XDG_CONFIG_HOME, env.HOME && join(env.HOME, '.config'), '/etc'];
  const folders = ['.', ...configs.flatMap((config) => (config ? [join(config, 'openstack')] : []))];
  const usual = folders.flatMap((folder) => ['yaml', 'yml', 'json'].map((type) => join(folder, `${stem}.${type}`)));
  for (const path of first ? [first, ...usual] : usual) {
    const file = `${stem}.yaml`;
    const content = await read(path, file, path === first ? ABSENT : ABSENT_OR_CLOSED);
    if (content) return { path, document: await documentOf(content, file) };
  }
  return undefined;
}

async function read(path: string, what: string, skipped: readonly string[]): Promise<Buffer | undefined> {
  const content = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error: unknown) => {
    if (skipped.includes(codeOf(error))) return undefined;
    throw misconfigured(`${what} cannot be read (${codeOf(error)})`);
  });
  if (content && content.length > MAX_BYTES) throw misconfigured(`${what} is larger than ${MAX_BYTES / 1024} KiB`);
  return content;
}
