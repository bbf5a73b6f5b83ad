import type { Obj } from '@flotilla/runtime';
import type { Affinity, Container, PodSpec, PodTemplateSpec, Volume } from '@flotilla/runtime/kinds';
import type { ContainerChoice, Containers } from './containers.ts';
import { WAIT_FOR_LABEL } from './handshake.ts';
import {
  CERTIFICATES_DIRECTORY,
  certificatesName,
  feedName,
  FEEDS,
  labels,
  prefix,
  TRUST_BUNDLE,
  type Feed,
} from './names.ts';
import type { PodSettings } from './pod-settings.ts';

const IMAGES = {
  map: { binary: '/contrail-provisioner', imagePullPolicy: 'Always' },
  list: { binary: '/app/contrail-provisioner/contrail-provisioner-image.binary', imagePullPolicy: 'IfNotPresent' },
};

const DEFAULT_TOLERATIONS = ['NoSchedule', 'NoExecute'].map((effect) => ({ operator: 'Exists', effect }));

/** Whole directories, never a `subPath`: the image watches them for new files. */
type Mounted = Volume & { readonly mountPath: string };

/** All but the label `version`. */
export function podTemplate(
  resource: Obj,
  containers: Containers,
  initImage: string,
  settings: PodSettings,
): PodTemplateSpec {
  const isLater = containers.form === 'list';
  const { binary, imagePullPolicy } = IMAGES[containers.form];
  const feeds: Feed[] = Object.values(FEEDS).filter((feed) => isLater || feed !== FEEDS.globalVrouter);
  const flags = feeds.map((feed) => `${feed.flag} ${feed.directory}/${feed.key('${POD_IP}')}`);

  const forInit = [downward('status', '/tmp/podinfo', 'pod_labels', 'metadata.labels')];
  const forProvisioner = [
    ...feeds.map((feed) => feedVolume(resource, feed)),
    ...fixedVolumes(resource),
    ...(isLater
      ? [downward('metadata', '/etc/provision/metadata', 'managed_by', "metadata.annotations['managed_by']")]
      : []),
  ];
  const container = (name: string, choice: ContainerChoice, line: string, volumes: readonly Mounted[]): Container => ({
    name,
    image: choice.image,
    imagePullPolicy,
    command: choice.command ?? ['sh', '-c', line],
    volumeMounts: volumes.map((volume) => ({ name: volume.name, mountPath: volume.mountPath })),
  });

  return {
    // Later images touch only the Contrail objects that bear this value.
    metadata: { labels: labels(resource), ...(isLater && { annotations: { managed_by: prefix(resource) } }) },
    spec: {
      ...placement(resource, settings, isLater),
      initContainers: [container('init', { ...containers.init, image: initImage }, WAIT_FOR_LABEL, forInit)],
      containers: [
        {
          ...container(
            'provisioner',
            containers.provisioner,
            [binary, ...flags, '-mode watch'].join(' '),
            forProvisioner,
          ),
          env: [
            { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
            { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
          ],
        },
      ],
      volumes: [...forProvisioner, ...forInit].map(({ mountPath: _, ...volume }) => volume),
    },
  };
}

function feedVolume(resource: Obj, feed: Feed): Mounted {
  const name = feedName(resource, feed);
  const source = feed.source === 'secret' ? { secret: { secretName: name } } : { configMap: { name } };
  return { name: `${prefix(resource)}-${feed.id}-volume`, mountPath: feed.directory, ...source };
}

function fixedVolumes(resource: Obj): Mounted[] {
  const secretName = certificatesName(resource);
  const { name, directory } = TRUST_BUNDLE;
  return [
    { name: secretName, mountPath: CERTIFICATES_DIRECTORY, secret: { secretName } },
    { name: `${resource.metadata.name}-${name}`, mountPath: directory, configMap: { name } },
    {
      name: 'provisionmanager-data',
      mountPath: '/var/lib/provisionmanager',
      hostPath: { path: '/var/lib/contrail/provisionManager' },
    },
    {
      name: 'provisionmanager-logs',
      mountPath: '/var/log/provisionmanager',
      hostPath: { path: '/var/log/contrail/provisionmanager' },
    },
  ];
}

function downward(name: string, mountPath: string, path: string, fieldPath: string): Mounted {
  return { name, mountPath, downwardAPI: { items: [{ path, fieldRef: { fieldPath } }] } };
}

function placement(resource: Obj, settings: PodSettings, onePerNode: boolean): Omit<PodSpec, 'containers'> {
  const {
    hostNetwork = false,
    nodeSelector,
    tolerations = DEFAULT_TOLERATIONS,
    imagePullSecrets,
    hostAliases,
  } = settings;
  const affinity = { ...(!nodeSelector && ON_CONTROL_PLANE), ...(onePerNode && apart(resource)) };
  return {
    hostNetwork,
    nodeSelector,
    affinity: Object.keys(affinity).length > 0 ? affinity : undefined,
    tolerations,
    // Server-side apply refuses a list that repeats a key, so repeats are merged.
    imagePullSecrets: imagePullSecrets && [...new Set(imagePullSecrets)].filter(Boolean).map((name) => ({ name })),
    hostAliases:
      hostAliases &&
      [...Map.groupBy(hostAliases, ({ ip }) => ip)].map(([ip, aliases]) => ({
        ip,
        hostnames: aliases.flatMap(({ hostnames = [] }) => hostnames),
      })),
  };
}

const ON_CONTROL_PLANE: Affinity = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: ['master', 'control-plane'].map((role) => ({
        matchExpressions: [{ key: `node-role.kubernetes.io/${role}`, operator: 'Exists' }],
      })),
    },
  },
};

function apart({ metadata }: Obj): Affinity {
  const labelSelector = { matchExpressions: [{ key: 'provisionmanager', operator: 'In', values: [metadata.name] }] };
  return {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: 'kubernetes.io/hostname' }],
    },
  };
}
