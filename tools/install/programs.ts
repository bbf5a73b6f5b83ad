import { UserError } from '../workspace.ts';
import type { Release } from './release.ts';

export interface Program {
  /** What is installed if PATH has no suitable version. */
  readonly version: string;
  /** The program's own name, if we call it by another. */
  readonly file?: string;
  readonly versionArgs: readonly string[];
  /** Matches the output of `versionArgs` for the versions that will do. */
  readonly suitable: RegExp;
  /** Its package on conda-forge or, failing that, the Debian packages that may hold it, and its name in each. */
  readonly conda?: string;
  readonly debian?: Readonly<Record<string, string>>;
  /** Undefined where its makers publish no build. */
  readonly release?: Release;
}

const os = process.platform;
const arch = process.arch === 'x64' ? 'amd64' : process.arch;

const NODE = '24.16.0';
const ETCD = '3.4.16';
const ACTIONLINT = '1.7.12';
const ARGO_CD = '3.4.3';
const COSIGN = '3.0.4';
const PROMETHEUS = '2.34.0';

function github(repository: string, version: string, file: string, checksums: string, member?: string): Release {
  const folder = `https://github.com/${repository}/releases/download/v${version}`;
  return { url: `${folder}/${file}`, checksums: `${folder}/${checksums}`, member };
}

const NEWEST_KUBERNETES = '1.34.3';
/** For each minor version, a patch release that conda-forge has. */
const KUBERNETES = ['1.21.2', '1.24.3', '1.29.4', '1.30.3', '1.31.4', '1.32.3', '1.33.4', NEWEST_KUBERNETES];

/** The whole version for `1.29`, `v1.29` or `1.29.4`. By default, that of FLOTILLA_KUBERNETES or else the newest. */
export function kubernetesVersion(wanted = process.env.FLOTILLA_KUBERNETES ?? ''): string {
  const version = wanted.trim().replace(/^v/i, '');
  if (version === '') return NEWEST_KUBERNETES;
  const whole = /^1\.\d+\.\d+$/.test(version) ? version : KUBERNETES.find((each) => minorOf(each) === version);
  if (whole !== undefined) return whole;
  const choices = KUBERNETES.map(minorOf).join(', ');
  throw new UserError(
    `FLOTILLA_KUBERNETES takes one of ${choices}, or a whole version such as 1.29.4, not "${wanted}".`,
  );
}

function minorOf(version: string): string {
  return version.replace(/\.\d+$/, '');
}

/** kube-apiserver or kube-controller-manager. */
export function kubernetesServer(name: string, version = kubernetesVersion()): Program {
  return kubernetes(name, version, 'kubernetes-server', ['--version']);
}

function kubernetes(name: string, version: string, conda: string, versionArgs: readonly string[]): Program {
  const url = `https://dl.k8s.io/release/v${version}/bin/${os}/${arch}/${name}`;
  const published = os === 'linux' || name === 'kubectl';
  const release = published ? { url, checksums: `${url}.sha256` } : undefined;
  return { version, versionArgs, suitable: new RegExp(`v${minorOf(version).replace('.', '\\.')}\\.`), conda, release };
}

function helm(version: string, suitable: RegExp): Program {
  const url = `https://get.helm.sh/helm-v${version}-${os}-${arch}.tar.gz`;
  const release = { url, checksums: `${url}.sha256sum`, member: `${os}-${arch}/helm` };
  return { version, file: 'helm', versionArgs: ['version', '--short'], suitable, conda: 'kubernetes-helm', release };
}

function prometheus(name: string, version: string): Program {
  const stem = `prometheus-${version}.${os}-${arch}`;
  const release = github('prometheus/prometheus', version, `${stem}.tar.gz`, 'sha256sums.txt', `${stem}/${name}`);
  // conda-forge's build does not know its own version.
  const suitable = /version (2\.(3[4-9]|[4-9]\d)\.|3\.| \()/;
  return { version, versionArgs: ['--version'], suitable, release };
}

/** Before 3.5, etcd does not run on arm64 without this, not even to print its version. */
export const ETCD_ENV = arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: arch } : {};

const nodeStem = `node-v${NODE}-${os}-${process.arch}`;
const etcdStem = `etcd-v${ETCD}-linux-${arch}`;

export const programs = {
  node: {
    version: NODE,
    versionArgs: ['--version'],
    suitable: /^v(2[4-9]|[3-9]\d)\./,
    conda: 'nodejs',
    release: {
      url: `https://nodejs.org/dist/v${NODE}/${nodeStem}.tar.gz`,
      checksums: `https://nodejs.org/dist/v${NODE}/SHASUMS256.txt`,
      member: `${nodeStem}/bin/node`,
    },
  },
  etcd: {
    version: ETCD,
    versionArgs: ['--version'],
    suitable: /etcd Version: 3\.(4\.[1-9]\d|[5-9]\.)/,
    conda: 'etcd',
    debian: { 'etcd-server': 'etcd' },
    release:
      os === 'linux' ? github('etcd-io/etcd', ETCD, `${etcdStem}.tar.gz`, 'SHA256SUMS', `${etcdStem}/etcd`) : undefined,
  },
  // Getters, so that a mistake in FLOTILLA_KUBERNETES is reported by the task that needs it.
  get 'kube-apiserver'() {
    return kubernetesServer('kube-apiserver');
  },
  get 'kube-controller-manager'() {
    return kubernetesServer('kube-controller-manager');
  },
  kubectl: kubernetes('kubectl', NEWEST_KUBERNETES, 'kubernetes-client', ['version', '--client']),
  helm: helm('4.2.0', /^v4\./),
  helm3: helm('3.19.0', /^v3\.(1[7-9]|[2-9]\d)\./),
  prometheus: { ...prometheus('prometheus', PROMETHEUS), conda: 'prometheus' },
  promtool: { ...prometheus('promtool', '2.42.0'), debian: { promtool: 'promtool', prometheus: 'promtool' } },
  lua: { version: '5.4', versionArgs: ['-v'], suitable: /^Lua 5\./, conda: 'lua', debian: { 'lua5.4': 'lua5.4' } },
  argocd: {
    version: ARGO_CD,
    versionArgs: ['version', '--client', '--short'],
    suitable: /^argocd: v3\./,
    conda: 'argocd-cli',
    release: github('argoproj/argo-cd', ARGO_CD, `argocd-${os}-${arch}`, 'cli_checksums.txt'),
  },
  'redis-server': { version: '7.2', versionArgs: ['--version'], suitable: /server v=\d/i, conda: 'redis-server' },
  cosign: {
    version: COSIGN,
    versionArgs: ['version'],
    suitable: /GitVersion:\s+v3\./,
    conda: 'cosign',
    release: github('sigstore/cosign', COSIGN, `cosign-${os}-${arch}`, 'cosign_checksums.txt'),
  },
  'docker-registry': {
    version: '2.8',
    versionArgs: ['--version'],
    suitable: /distribution\S* v?[23]\./,
    debian: { 'docker-registry': 'docker-registry' },
  },
  actionlint: {
    version: ACTIONLINT,
    versionArgs: ['-version'],
    suitable: /^v?1\.([7-9]|\d\d)\./,
    conda: 'actionlint',
    release: github(
      'rhysd/actionlint',
      ACTIONLINT,
      `actionlint_${ACTIONLINT}_${os}_${arch}.tar.gz`,
      `actionlint_${ACTIONLINT}_checksums.txt`,
      'actionlint',
    ),
  },
} satisfies Record<string, Program>;

export type ProgramName = keyof typeof programs;
