import { schemas } from '@flotilla/runtime';
import type { Affinity, Deployment, EnvVar, PodSpec, Volume, VolumeMount } from '@flotilla/runtime/kinds';
import type { OcmAgent } from './api.ts';
import type { ProxySettings } from './cluster.ts';
import { AGENT_PORT, appLabel, configName, TOKEN_KEY } from './names.ts';
import { CA_BUNDLE, CA_KEY } from './trusted-ca.ts';

const INFRA_NODE = 'node-role.kubernetes.io/infra';
const FLEET_FLAG = '--fleet-mode';
const DEFAULT_RESOURCES = { requests: { cpu: '1m', memory: '30Mi' }, limits: { cpu: '50m', memory: '128Mi' } };

const configPath = (agent: OcmAgent): string => `/configs/${configName(agent)}`;
const secretPath = ({ spec }: OcmAgent): string => `/secrets/${spec.tokenSecret}`;

export function podSpec(agent: OcmAgent, proxy: ProxySettings, mountsCaBundle: boolean): PodSpec {
  const files = filesOf(agent, mountsCaBundle);
  return {
    serviceAccountName: 'ocm-agent',
    // No user or group: OpenShift assigns them, and the image reads its token through group 0.
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    affinity: affinityOf(agent),
    tolerations: [{ key: INFRA_NODE, operator: 'Exists', effect: 'NoSchedule' }],
    volumes: files.map(({ volume }) => volume),
    containers: [
      {
        name: agent.metadata.name,
        image: agent.spec.ocmAgentImage,
        command: commandOf(agent),
        env: envOf(agent, proxy),
        ports: [{ name: AGENT_PORT.name, containerPort: AGENT_PORT.port, protocol: 'TCP' }],
        readinessProbe: { httpGet: { path: '/readyz', port: AGENT_PORT.port } },
        livenessProbe: { httpGet: { path: '/livez', port: AGENT_PORT.port } },
        resources: agent.spec.resources ?? DEFAULT_RESOURCES,
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        volumeMounts: files.map(({ volume, mount }) => ({ name: volume.name, ...mount })),
      },
    ],
  };
}

export function mountedSecrets(deployment: Deployment | undefined): string[] {
  return deployment?.spec?.template.spec?.volumes?.flatMap(({ secret }) => secret?.secretName ?? []) ?? [];
}

export function runsInFleetMode(deployment: Deployment | undefined): boolean {
  return deployment?.spec?.template.spec?.containers.some(({ command }) => command?.includes(FLEET_FLAG)) ?? false;
}

function commandOf(agent: OcmAgent): string[] {
  const config = configPath(agent);
  const identity = agent.spec.fleetMode
    ? [FLEET_FLAG]
    : [`--cluster-id=@${config}/clusterID`, `--access-token=@${secretPath(agent)}/${TOKEN_KEY}`];
  return ['ocm-agent', 'serve', `--services=@${config}/services`, `--ocm-url=@${config}/ocmBaseURL`, ...identity];
}

function envOf(agent: OcmAgent, { httpProxy = '', httpsProxy = '', noProxy = '' }: ProxySettings): EnvVar[] {
  return [
    { name: 'HTTP_PROXY', value: literal(httpProxy) },
    { name: 'HTTPS_PROXY', value: literal(httpsProxy) },
    { name: 'NO_PROXY', value: literal(noProxy) },
    { name: 'OCM_AGENT_SECRET_NAME', value: agent.spec.tokenSecret },
    { name: 'OCM_AGENT_CONFIGMAP_NAME', value: configName(agent) },
  ];
}

/** The kubelet expands `$(NAME)` and `$$` in a variable, and a proxy's password may hold either. */
const literal = (text: string): string => text.replace(/\$(?=[$(])/g, () => '$$');

interface Files {
  readonly volume: Volume;
  readonly mount: Omit<VolumeMount, 'name'>;
}

function filesOf(agent: OcmAgent, mountsCaBundle: boolean): Files[] {
  const config: Files = {
    volume: { name: configName(agent), configMap: { name: configName(agent), defaultMode: 0o644 } },
    mount: { mountPath: configPath(agent) },
  };
  const caBundle: Files = {
    volume: {
      name: CA_BUNDLE,
      configMap: { name: CA_BUNDLE, defaultMode: 0o644, items: [{ key: CA_KEY, path: 'tls-ca-bundle.pem' }] },
    },
    mount: { mountPath: '/etc/pki/ca-trust/extracted/pem', readOnly: true },
  };
  const others = mountsCaBundle ? [config, caBundle] : [config];

  const secretName = agent.spec.tokenSecret;
  const fits =
    schemas.dnsLabel.safeParse(secretName).success && others.every(({ volume }) => volume.name !== secretName);
  const token: Files = {
    volume: { name: fits ? secretName : 'token', secret: { secretName, defaultMode: 0o640 } },
    mount: { mountPath: secretPath(agent) },
  };
  return [token, ...others];
}

function affinityOf(agent: OcmAgent): Affinity {
  const siblings = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: appLabel(agent) } };
  return {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, preference: { matchExpressions: [{ key: INFRA_NODE, operator: 'Exists' }] } },
      ],
    },
    podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: siblings }] },
  };
}
