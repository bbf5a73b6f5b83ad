import { withCertificates } from './certificates.ts';
import { cloudFrom, type Cloud } from './cloud.ts';
import { documentOf, type Content } from './files.ts';
import { entryOf, settingsOf } from './layers.ts';

/**
 * One cloud of a `clouds.yaml` that you do not trust. No variable is consulted and no path is read. `beside` gives the
 * files that come with it, by name: `secure.yaml`, `clouds-public.yaml`, `cacert`, `cert` and `key`.
 */
export async function parseCloud(
  content: string | Uint8Array,
  name: string,
  beside: (file: string) => string | Uint8Array | undefined = () => undefined,
): Promise<Cloud> {
  const document = (file: string): Promise<unknown> => documentOf(beside(file) ?? '', file);
  const entry = entryOf(name, await documentOf(content, 'clouds.yaml'), await document('secure.yaml'));
  const settings = await settingsOf(entry, () => document('clouds-public.yaml'));
  const folder = { beside: (file: string): Promise<Content | undefined> => Promise.resolve(beside(file)) };
  return withCertificates(cloudFrom(settings), settings, folder);
}
