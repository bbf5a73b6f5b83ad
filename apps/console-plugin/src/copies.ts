// A pod mounts only from its own namespace, so certificates from elsewhere are copied there.
import { invalid, isProblem, waiting, type Context, type Kind, type Obj, type Problem } from '@flotilla/runtime';
import { ConfigMap, Secret } from '@flotilla/runtime/kinds';
import type { Mount } from './config/tls.ts';
import type { Flags } from './flags.ts';
import { COPIED_FROM } from './names.ts';
import { isReleasedChild, mayUseSecrets } from './ownership.ts';
import type { Site } from './site.ts';

const MAX_NAME = 253;

type Content = Pick<ConfigMap, 'data' | 'binaryData'> & Pick<Secret, 'type'>;

interface Copy {
  readonly kind: Kind;
  readonly object: Obj;
  /** What is stored under its name came from elsewhere. */
  readonly swapsSource: boolean;
}

export interface Certificates {
  readonly copies: readonly Copy[];
  /** With any of these, the pods must stay as they are. The runtime then deletes no copy, also if it is not named. */
  readonly problems: readonly Problem[];
}

const kindOf = ({ type }: Mount): Kind => (type === 'secret' ? Secret : ConfigMap);
const originOf = ({ namespace, name }: Mount): string => `${namespace}/${name}`;
const isSameSource = (a: Mount, b: Mount): boolean => a.type === b.type && originOf(a) === originOf(b);

/** The name of the object that the pod mounts: the original, or its copy. */
export function localName(site: Site, mount: Mount): string {
  return mount.namespace === site.namespace ? mount.name : site.names.copyPrefix + mount.name;
}

/** Copies that could never be made, since their names are too long or wanted for something else. */
export function collisions(site: Site, mounts: readonly Mount[]): Problem[] {
  return fromElsewhere(site, mounts).flatMap((mount) => {
    const name = localName(site, mount);
    const refuse = (why: string): Problem[] => [
      invalid(mount.field, `the copy of ${kindOf(mount).kind} ${originOf(mount)} would be called ${name}, ${why}`),
    ];
    if (name.length > MAX_NAME) return refuse(`which is longer than ${MAX_NAME} characters`);
    if (name === (mount.type === 'secret' ? site.names.servingCert : site.names.config)) {
      return refuse('which the console itself uses');
    }
    const rival = mounts.find(
      (other) => other.type === mount.type && localName(site, other) === name && originOf(other) !== originOf(mount),
    );
    return rival ? refuse(`which ${rival.field} needs for ${originOf(rival)}`) : [];
  });
}

export function copyCertificates(site: Site, mounts: readonly Mount[], flags: Flags, context: Context): Certificates {
  const attempts = fromElsewhere(site, mounts).map((mount) => {
    const keys = mounts.flatMap((other) => (isSameSource(other, mount) ? other.keys : []));
    return copy(site, { ...mount, keys }, flags, context);
  });
  const problems = attempts.filter(isProblem);
  const copies = attempts.flatMap((attempt) => (isProblem(attempt) ? [] : [attempt]));
  // Pods that are held go on following their own sources, and get no other's certificate under the same name.
  return { copies: copies.filter(({ swapsSource }) => problems.length === 0 || !swapsSource), problems };
}

/** One for each source, however many volumes mount it. */
function fromElsewhere(site: Site, mounts: readonly Mount[]): Mount[] {
  return mounts.filter(
    (mount, index) =>
      mount.namespace !== site.namespace && index === mounts.findIndex((other) => isSameSource(other, mount)),
  );
}

function copy(site: Site, mount: Mount, flags: Flags, context: Context): Copy | Problem {
  const kind = kindOf(mount);
  const source = `${kind.kind} ${originOf(mount)}`;
  if (kind === Secret && ![mount.namespace, site.namespace].every((home) => mayUseSecrets(flags, home))) {
    const needed = `certificateNamespaces must list both ${mount.namespace} and ${site.namespace}`;
    return waiting('CertificateNotAllowed', `${source} cannot be copied: ${needed}`);
  }
  const name = localName(site, mount);
  const stored = context.peek(kind, name, site.namespace);
  if (stored && !mayHoldCopy(stored, context)) {
    const obstacle = `${kind.kind} ${site.namespace}/${name} belongs to someone else`;
    return waiting('CertificateConflict', `${obstacle}, and stands where the copy of ${source} must go`);
  }
  const content = mount.type === 'secret' ? secretContent(site, mount, context) : configMapContent(mount, context);
  if (!content) return waiting('CertificateMissing', `${source} does not exist, and ${mount.field} needs it`);
  // A source is often created empty and filled in later, and must not empty a copy that works.
  const lacking = mount.keys.find((key) => !content.data?.[key] && !content.binaryData?.[key]);
  if (lacking)
    return waiting('CertificateMissing', `${source} has nothing under ${lacking}, which ${mount.field} needs`);

  const annotations = { [COPIED_FROM]: originOf(mount) };
  const metadata = { name, namespace: site.namespace, labels: { app: site.names.app }, annotations };
  const swapsSource = stored !== undefined && stored.metadata.annotations?.[COPIED_FROM] !== originOf(mount);
  return { kind, swapsSource, object: { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...content } };
}

function mayHoldCopy(stored: Obj, context: Context): boolean {
  const { labels, annotations } = stored.metadata;
  const isPipelines =
    annotations?.[COPIED_FROM] === undefined && /^(flowlogs-pipeline|netobserv-ebpf)/.test(labels?.app ?? '');
  return !isPipelines && (context.owns(stored) || isReleasedChild(stored, context));
}

function configMapContent({ name, namespace }: Mount, context: Context): Content | undefined {
  const source = context.get(ConfigMap, name, namespace);
  return source && { data: source.data, binaryData: source.binaryData };
}

function secretContent(site: Site, mount: Mount, context: Context): Content | undefined {
  const source = context.get(Secret, mount.name, mount.namespace);
  if (!source) return undefined;
  // A Secret's type cannot change, and most types mean something to a controller that must not act on the copy.
  const stored = context.get(Secret, localName(site, mount), site.namespace);
  return { type: stored?.type ?? (source.type === 'kubernetes.io/tls' ? source.type : 'Opaque'), data: source.data };
}
