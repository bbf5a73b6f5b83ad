// The names of the children, and where the image finds their files.
import type { Labels, Obj } from '@flotilla/runtime';

/** A ConfigMap or Secret that is mounted as a directory, and the flag that points the image at its file. */
export interface Feed {
  readonly id: string;
  readonly source: 'configmap' | 'secret';
  readonly directory: string;
  readonly flag: string;
  /** The key for the pod that has this address. */
  key(ip?: string): string;
}

function nodeList(role: string): Feed {
  const id = `${role}nodes`;
  return {
    id,
    source: 'configmap',
    directory: `/etc/provision/${role}`,
    flag: `-${role}Nodes`,
    key: () => `${id}.yaml`,
  };
}

/** In the order of the command line. */
export const FEEDS = {
  control: nodeList('control'),
  config: nodeList('config'),
  analytics: nodeList('analytics'),
  vrouter: nodeList('vrouter'),
  database: nodeList('database'),
  apiServer: {
    id: 'apiserver',
    source: 'configmap',
    directory: '/etc/provision/apiserver',
    flag: '-apiserver',
    key: (ip) => `apiserver-${String(ip)}.yaml`,
  },
  keystone: {
    id: 'keystoneauth',
    source: 'secret',
    directory: '/etc/provision/keystone',
    flag: '-keystoneAuthConf',
    key: (ip) => `keystone-auth-${String(ip)}.yaml`,
  },
  globalVrouter: {
    id: 'globalvrouter',
    source: 'configmap',
    directory: '/etc/provision/globalvrouter',
    flag: '-globalVrouterConf',
    key: () => 'globalvrouter.json',
  },
} satisfies Record<string, Feed>;

export const TRUST_BUNDLE = { name: 'csr-signer-ca', key: 'ca-bundle.crt', directory: '/etc/ssl/certs/kubernetes' };
export const CERTIFICATES_DIRECTORY = '/etc/certificates';

export const certificateKey = (ip: string): string => `server-${ip}.crt`;
export const privateKeyKey = (ip: string): string => `server-key-${ip}.pem`;

/** The `encryption` block of a pod's files. */
export function encryption(ip: string): Record<'ca' | 'cert' | 'key', string> {
  return {
    ca: `${TRUST_BUNDLE.directory}/${TRUST_BUNDLE.key}`,
    cert: `${CERTIFICATES_DIRECTORY}/${certificateKey(ip)}`,
    key: `${CERTIFICATES_DIRECTORY}/${privateKeyKey(ip)}`,
  };
}

export const prefix = ({ metadata }: Obj): string => `${metadata.name}-provisionmanager`;
export const feedName = (resource: Obj, { source, id }: Feed): string => `${prefix(resource)}-${source}-${id}`;
export const statefulSetName = (resource: Obj): string => `${prefix(resource)}-statefulset`;
export const certificatesName = ({ metadata }: Obj): string => `${metadata.name}-secret-certificates`;

export const OUR_PODS: Labels = { contrail_manager: 'provisionmanager' };

export function labels({ metadata }: Obj): Labels {
  return { ...OUR_PODS, provisionmanager: metadata.name };
}

export function childMetadata(resource: Obj, name: string): Obj['metadata'] {
  return { name, namespace: resource.metadata.namespace, labels: labels(resource) };
}
