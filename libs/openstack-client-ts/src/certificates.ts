// The three settings that name a file: cacert, cert and key.
import { basename } from 'node:path';
import type { Cloud } from './cloud.ts';
import { misconfigured } from './errors.ts';
import { textOf, type Content } from './files.ts';
import type { Settings } from './settings.ts';

export interface Folder {
  /** A file that lies beside `clouds.yaml`. */
  beside(name: string): Promise<Content | undefined>;
  /** The file at the path that a setting names. Absent if the settings may name no path. */
  at?(path: string, setting: string): Promise<Content>;
}

/** A file beside `clouds.yaml` wins over the path. It may have the setting's name, or the path's last part. */
export async function withCertificates(cloud: Cloud, settings: Settings, folder: Folder): Promise<Cloud> {
  async function read(setting: string): Promise<string | undefined> {
    const path = settings.expanded(setting);
    let content = await folder.beside(setting);
    if (path) content ??= (await folder.beside(basename(path))) ?? (await folder.at?.(path, setting));
    return content === undefined ? undefined : (await textOf(content, setting)) || undefined;
  }

  const ca = cloud.verify ? await read('cacert') : undefined;
  const trusting = ca === undefined ? cloud : { ...cloud, ca };
  const cert = await read('cert');
  if (cert === undefined) return settings.firstOf('cert') ? refuseMissing('cert') : trusting;
  const key = await read('key');
  if (key === undefined && settings.firstOf('key')) return refuseMissing('key');
  // A file called `cert` that no setting names, and that has no key, may be there for another program.
  if (key === undefined && !settings.firstOf('cert') && !cert.includes('PRIVATE KEY-----')) return trusting;
  return { ...trusting, clientCertificate: { cert, key: key ?? cert } };
}

function refuseMissing(setting: string): never {
  throw misconfigured(`${setting} is set, but no file named ${setting} with any content comes with clouds.yaml`);
}
