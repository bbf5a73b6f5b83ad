import { invalid, schemas, type Problem } from '@flotilla/runtime';
import type { CertificateReference, Tls } from '../spec/sources.ts';

/** A key of a Secret or ConfigMap, and the label of the PEM block that the console expects under it. */
export interface Key {
  readonly name: string;
  readonly pem: 'CERTIFICATE' | 'PRIVATE KEY';
}

export interface Mount {
  readonly volume: string;
  readonly directory: string;
  readonly type: CertificateReference['type'];
  readonly name: string;
  readonly namespace: string;
  /** The keys that the console reads from it. */
  readonly keys: readonly Key[];
  /** The part of the spec that asks for it. */
  readonly field: string;
}

/** A part of the file, with what it needs of the pod and what is wrong with its part of the spec. */
export interface Section {
  readonly settings: Readonly<Record<string, unknown>>;
  readonly mounts: readonly Mount[];
  readonly refusals: readonly Problem[];
}

interface Place {
  readonly volume: string;
  readonly field: string;
  /** The namespace of a reference that names none. */
  readonly home: string;
}

/** The file's keys for a certificate's path, and for its private key's. */
interface PathKeys {
  readonly certFile: string;
  readonly certKey?: string;
}

const FILE_NAME = /^(?!\.\.|\.$)[\w.-]+$/;

/** Empty strings and `false` are left out. */
export function section(settings: Section['settings'] = {}, refusals: readonly Problem[] = []): Section {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined && value !== '' && value !== false);
  return { settings: Object.fromEntries(given), mounts: [], refusals };
}

export function joined(...sections: readonly Section[]): Section {
  return {
    settings: Object.fromEntries(sections.flatMap(({ settings }) => Object.entries(settings))),
    mounts: sections.flatMap(({ mounts }) => mounts),
    refusals: sections.flatMap(({ refusals }) => refusals),
  };
}

/** The backend takes a source without an address to be off. */
export function address(url: string, field: string): Section {
  return section({ url }, url.trim() === '' ? [invalid(field, 'must not be empty while this source is enabled')] : []);
}

export function trust(tls: Tls, { field, ...place }: Place): Section {
  if (!tls.enable) return section();
  if (tls.insecureSkipVerify) return section({ skipTls: true });
  return mounted(tls.caCert, { certFile: 'caPath' }, { ...place, field: `${field}.caCert` });
}

export function mounted(reference: CertificateReference | undefined, keys: PathKeys, place: Place): Section {
  if (!reference?.name) return section();
  const { type, name, certFile = '', certKey } = reference;
  const { volume, field, home } = place;
  const namespace = reference.namespace === '' ? home : (reference.namespace ?? home);
  const directory = `/var/${volume}`;
  const files = [{ key: keys.certFile, part: 'certFile', file: certFile }];
  if (keys.certKey && certKey) files.push({ key: keys.certKey, part: 'certKey', file: certKey });
  const badFiles = files
    .filter(({ file }) => !FILE_NAME.test(file))
    .map(({ part, file }) =>
      invalid(`${field}.${part}`, `${file ? 'must be' : 'is required, and must be'} a key of ${name}`),
    );
  const read = files.map(({ part, file }): Key => ({
    name: file,
    pem: part === 'certKey' ? 'PRIVATE KEY' : 'CERTIFICATE',
  }));
  return {
    settings: Object.fromEntries(files.map(({ key, file }) => [key, `${directory}/${file}`])),
    mounts: [{ volume, directory, type, name, namespace, keys: read, field }],
    refusals: [...badFiles, ...badNames({ name, namespace }, field)],
  };
}

export function badNames({ name, namespace }: { name: string; namespace: string }, field: string): Problem[] {
  return [
    ...(schemas.objectName.safeParse(name).success ? [] : [invalid(`${field}.name`, 'must be a valid object name')]),
    ...(schemas.dnsLabel.safeParse(namespace).success
      ? []
      : [invalid(`${field}.namespace`, 'must be the name of a namespace')]),
  ];
}
