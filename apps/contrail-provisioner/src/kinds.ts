// The kinds that are only read, each cut down to the fields that a plan uses.
import { defineKind, type ObjectOf } from '@flotilla/runtime';
import * as core from '@flotilla/runtime/kinds';
import { API_VERSION } from './api.ts';

export const Pod = core.Pod.pick(
  'metadata.annotations.hostname',
  'metadata.annotations.dataSubnetIP',
  'spec.hostNetwork',
  'spec.nodeName',
  'spec.hostname',
  'status.podIP',
  'status.phase',
);
export type Pod = ObjectOf<typeof Pod>;

export const Node = core.Node.pick('status.addresses');

export const CustomResourceDefinition = defineKind({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
  metadataOnly: true,
});

/** Another operator owns these schemas, and they differ between its releases, so no value's type is taken on trust. */
interface ContrailBody {
  readonly spec?: {
    readonly serviceConfiguration?: Readonly<
      Partial<Record<'apiPort' | 'authMode' | 'asnNumber' | 'listenPort' | 'authProtocol', unknown>>
    >;
    readonly commonConfiguration?: unknown;
    readonly services?: {
      readonly provisionManager?: {
        readonly metadata?: { readonly name?: unknown };
        readonly spec?: { readonly commonConfiguration?: unknown };
      };
    };
  };
  readonly status?: {
    readonly active?: unknown;
    readonly nodes?: unknown;
    readonly ports?: { readonly asnNumber?: unknown };
    readonly endpoint?: unknown;
    readonly ips?: unknown;
  };
}

function contrailKind(kind: string): ReturnType<typeof defineKind<ContrailBody>> {
  return defineKind<ContrailBody>({
    apiVersion: API_VERSION,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
  });
}

export const Config = contrailKind('Config').pick(
  'spec.serviceConfiguration.apiPort',
  'spec.serviceConfiguration.authMode',
  'status',
);
export const Control = contrailKind('Control').pick('spec.serviceConfiguration.asnNumber', 'status');
export const Vrouter = contrailKind('Vrouter').pick('status');
export const Cassandra = contrailKind('Cassandra').pick('status');
export type Peer = ObjectOf<typeof Vrouter>;

export const Keystone = contrailKind('Keystone').pick(
  'spec.serviceConfiguration.listenPort',
  'spec.serviceConfiguration.authProtocol',
  'status.endpoint',
  'status.ips',
);

export const Manager = contrailKind('Manager').pick(
  'spec.commonConfiguration',
  'spec.services.provisionManager.metadata.name',
  'spec.services.provisionManager.spec.commonConfiguration',
);
