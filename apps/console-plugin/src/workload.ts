import { hash, type Labels } from '@flotilla/runtime';
import {
  ConfigMap,
  Deployment,
  HorizontalPodAutoscaler,
  type Container,
  type Volume,
  type VolumeMount,
} from '@flotilla/runtime/kinds';
import type { Config } from './config/index.ts';
import { RULE_OWNERS } from './config/user-rules.ts';
import { localName } from './copies.ts';
import { inheritedAnnotations } from './inherited-image.ts';
import { CONFIG_DIGEST, CONFIG_FILE, PLUGIN, SERVING_CERT_DIRECTORY, TOKEN_DIRECTORY } from './names.ts';
import { RESTRICTED } from './network-policy.ts';
import type { Site } from './site.ts';
import { sortedEntries } from './text.ts';

const CONFIG_DIRECTORY = '/opt/app-root/';

interface Mounted {
  readonly volume: Volume;
  readonly mount: VolumeMount;
}

export function configMap(site: Site, { text, ruleOwners }: Config): ConfigMap {
  const { names, namespace, labels } = site;
  return ConfigMap.of({
    metadata: { name: names.config, namespace, labels, annotations: accessNotes(site) },
    data: { [CONFIG_FILE]: text, ...(ruleOwners !== undefined && { [RULE_OWNERS]: ruleOwners }) },
  });
}

export function deployment(site: Site, config: Config): Deployment {
  const { names, namespace, labels, podLabels } = site;
  const { replicas, advanced } = site.spec.consolePlugin;
  const mounted = volumes(site, config);
  const annotations = { ...accessNotes(site), ...inheritedAnnotations(site.inherited) };
  return Deployment.of({
    metadata: { name: names.app, namespace, labels, annotations },
    spec: {
      replicas,
      selector: { matchLabels: { app: names.app } },
      template: {
        // The backend reads its file once, but its certificates on each request: those need no restart.
        metadata: { labels: podLabels, annotations: { [CONFIG_DIGEST]: hash(config.text) } },
        spec: {
          ...advanced.scheduling,
          serviceAccountName: names.app,
          containers: [{ ...container(site), volumeMounts: mounted.map(({ mount }) => mount) }],
          volumes: mounted.map(({ volume }) => volume),
        },
      },
    },
  });
}

function accessNotes({ restricted, routes }: Site): Labels | undefined {
  return restricted ? { ...RESTRICTED, ...routes?.annotations } : routes?.annotations;
}

/** The port that a stored Deployment's pods listen on, if we wrote it. */
export function portOf(stored: Deployment | undefined): number | undefined {
  const port = stored?.spec?.template.spec?.containers.find(({ name }) => name === PLUGIN)?.readinessProbe?.tcpSocket
    ?.port;
  return typeof port === 'number' ? port : undefined;
}

export function autoscaler({ spec, names, namespace, labels }: Site): HorizontalPodAutoscaler {
  const { minReplicas, maxReplicas, metrics } = spec.consolePlugin.autoscaler;
  const scaleTargetRef = { apiVersion: Deployment.apiVersion, kind: Deployment.kind, name: names.app };
  return HorizontalPodAutoscaler.of({
    metadata: { name: names.app, namespace, labels },
    spec: { scaleTargetRef, minReplicas, maxReplicas, metrics },
  });
}

function container({ spec, image }: Site): Container {
  const { imagePullPolicy, logLevel, resources, advanced } = spec.consolePlugin;
  const env = new Map([['GODEBUG', 'http2server=0'], ...sortedEntries(advanced.env ?? {})]);
  return {
    name: PLUGIN,
    image,
    imagePullPolicy,
    args: ['-loglevel', logLevel, '-config', CONFIG_DIRECTORY + CONFIG_FILE, ...(advanced.args ?? [])],
    env: [...env].map(([name, value]) => ({ name, value })),
    resources: { requests: resources.requests, limits: resources.limits },
    readinessProbe: { tcpSocket: { port: advanced.port } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
}

function volumes(site: Site, { mounts, usesToken }: Config): Mounted[] {
  const { config, servingCert } = site.names;
  const serving = readOnly({ name: servingCert, secret: { secretName: servingCert } }, SERVING_CERT_DIRECTORY);
  const token = {
    volume: { name: PLUGIN, projected: { sources: [{ serviceAccountToken: { path: PLUGIN } }] } },
    mount: { name: PLUGIN, mountPath: TOKEN_DIRECTORY },
  };
  const certificates = mounts.map((mount) => {
    const name = localName(site, mount);
    const source = mount.type === 'secret' ? { secret: { secretName: name } } : { configMap: { name } };
    return readOnly({ name: mount.volume, ...source }, mount.directory);
  });
  return [
    readOnly({ name: 'config-volume', configMap: { name: config } }, CONFIG_DIRECTORY),
    ...(site.standalone ? [] : [serving]),
    ...(usesToken ? [token] : []),
    ...certificates,
  ];
}

function readOnly(volume: Volume, mountPath: string): Mounted {
  return { volume, mount: { name: volume.name, mountPath, readOnly: true } };
}
