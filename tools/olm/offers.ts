// The operators that have a bundle, and what each bundle says beyond its chart.

export interface Offer {
  readonly displayName: string;
  /** Among OperatorHub's. */
  readonly categories: string;
  /** Markdown, after the operator's own description. */
  readonly about: string;
  /** Chart values that are on, and that no variable can turn off. */
  readonly switchedOn?: readonly string[];
  /** Under apps/<operator>/examples. */
  readonly example?: string;
}

export const OFFERS: Readonly<Record<string, Offer>> = {
  interconnect: {
    displayName: 'Flotilla Interconnect',
    categories: 'Streaming & Messaging,Networking',
    about:
      '**Uninstalling under OLM v1 deletes the CRD, and so every mesh and its CA.** ' +
      'It replaces qdr-operator: run `flotilla preflight interconnect` before you install it.',
    example: 'mesh.yaml',
  },
  'openstack-keypair': {
    displayName: 'Flotilla OpenStack Keypair',
    categories: 'Cloud Provider,Security',
    about:
      '**Uninstalling under OLM v1 deletes the CRD, and so every KeyPair and its private key.** ' +
      "The default cloud comes from the Subscription's `env`, `volumes` and `volumeMounts`.",
    example: 'generated.yaml',
  },
  'console-plugin': {
    displayName: 'Flotilla NetObserv Console',
    categories: 'Monitoring,Networking',
    about: 'Install the NetObserv operator first. This console runs beside it, while `consolePlugin.enable` is false.',
    switchedOn: ['besideNetObserv'],
  },
};
