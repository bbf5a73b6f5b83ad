import type { Original } from '@flotilla/runtime';

const NAME = 'contrail-operator';
const CERTIFICATE = String.raw`-o jsonpath='{.data.ca-bundle\.crt}'`;

/** It fails if the Secret exists, and leaves no key on disk. */
const makeCa = (kubectl: string): string[] => [
  'openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=contrail-signer -keyout "$d/key" -out "$d/ca"',
  `${kubectl} create secret generic contrail-ca-certificate --from-file=ca-bundle.crt="$d/ca" --from-file=ca-priv-key.pem="$d/key"`,
];

/** The bundle keeps its CAs: Contrail's other pods mount it, and Keystone's certificate is verified with it. */
const trustCa = (kubectl: string): string[] => [
  `${kubectl} get secret contrail-ca-certificate ${CERTIFICATE} >"$d/encoded"`,
  `{ base64 -d <"$d/encoded" && echo && ${kubectl} get configmap csr-signer-ca --ignore-not-found ${CERTIFICATE}; } >"$d/bundle"`,
  `${kubectl} create configmap csr-signer-ca --from-file=ca-bundle.crt="$d/bundle" --dry-run=client -o yaml | ${kubectl} apply --server-side --force-conflicts -f -`,
];

const inTemporaryFolder = (steps: readonly string[]): string =>
  `(d=$(mktemp -d) && trap 'rm -r "$d"' EXIT && ${steps.join(' && ')})`;

export const original: Original = {
  name: NAME,
  pods: { names: [NAME], labels: { name: NAME }, crdLoader: `${NAME}-crdsloader` },
  packages: [NAME],
  caution:
    "Once it is stopped, nothing manages the rest of Contrail or updates the peers' status.nodes. Only a build " +
    'without the ProvisionManager controller may go on running',
  remedies: [
    {
      problem: /^Secret contrail-ca-certificate does not exist/,
      advice: `Releases before R2008 have no CA of their own. Make one once ${NAME} is stopped`,
      command: (kubectl) => inTemporaryFolder([...makeCa(kubectl), ...trustCa(kubectl)]),
    },
    {
      problem: /^ConfigMap csr-signer-ca (lacks|does not exist)/,
      advice: `Add Contrail's CA to the bundle once ${NAME} is stopped`,
      command: (kubectl) => inTemporaryFolder(trustCa(kubectl)),
    },
  ],
};
