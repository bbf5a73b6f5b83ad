import { partialSpec, type Original } from '@flotilla/runtime';
import { Namespace } from '@flotilla/runtime/kinds';
import { KeyPair } from './api.ts';

export const original: Original<{ defaultCredentialsNamespaces: string[] }> = {
  name: 'Kupenstack',
  pods: {
    names: ['kupenstack', 'kupenstack-controller'],
    labels: { 'controller-manager': 'kupenstack' },
    flag: '--kupenstack-configuration-file',
    lock: 'e2bdf9e1.kupenstack.io',
  },
  packages: ['kupenstack'],
  finalizers: [
    { on: Namespace, name: 'kupenstack.io/finalizer', effect: 'a Namespace that you delete would stay Terminating' },
  ],
  caution: 'Stopping it also stops its controllers for VirtualMachines, Networks, Images, Flavors and OpenStack itself',
  remedies: [
    {
      problem: /^The default cloud/,
      advice: "Export OS_CLOUD, naming a cloud of your clouds.yaml that logs in as Kupenstack's admin",
    },
  ],
  values({ defaultCredentialsNamespaces: listed }, resources) {
    const needed = resources
      .filter((keyPair) => !partialSpec(KeyPair, keyPair).cloudCredentialsRef)
      .flatMap(({ metadata }) => metadata.namespace ?? []);
    if (needed.length === 0) return [];
    return [
      {
        name: 'openstack.defaultCredentialsNamespaces',
        flag: 'default-credentials-namespaces',
        value: listed.includes('*') ? listed : [...new Set([...listed, ...needed])],
        why: "their KeyPairs name no credentials. These namespaces can then reach all of the default user's keypairs",
      },
      { name: 'openstack.credentialsSecret', value: 'openstack', why: 'a Secret of yours, with that clouds.yaml' },
    ];
  },
};
