import { groupOf, type Obj } from '@flotilla/kube-client';
import * as z from 'zod';
import type { Api } from '../api.ts';
import { structuralSchemaOf, without, type Schema } from './schema.ts';

export type Crd = Obj & { readonly spec: object };

/** The schema of a whole object, with the defaults that the operator applies. */
export function objectSchemaOf({ definition }: Api): Schema {
  const { description, name, spec, status, validations } = definition;
  const hasSpec = !(spec instanceof z.ZodUndefined);
  return {
    type: 'object',
    description,
    ...(!spec.safeParse(undefined).success && { required: ['spec'] }),
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object', ...(name && { properties: { name: nameRule(name) } }) },
      ...(hasSpec && { spec: structuralSchemaOf(spec) }),
      ...(status && { status: structuralSchemaOf(status) }),
    },
    ...(validations && { 'x-kubernetes-validations': validations }),
  };
}

export const MIN_KUBERNETES = '1.29';

/** `minKubernetes` is the oldest server that must accept it. Before 1.25 there are no CEL rules. */
export function crdOf(api: Api, minKubernetes = MIN_KUBERNETES): Crd {
  const { apiVersion, kind, plural, shortNames, namespaced, columns, scale, initialStatus } = api.definition;
  const group = groupOf(apiVersion);

  // The server would store defaults in the user's spec, so they stay in the operator.
  const hasCel = Number(minKubernetes.split('.')[1]) >= 25;
  const schema = without(objectSchemaOf(api), hasCel ? ['default'] : ['default', 'x-kubernetes-validations']);
  const status = schema.properties?.status;
  // Without a status, kstatus reads a new object as ready.
  const initial = initialStatus ?? (status?.properties?.observedGeneration && { observedGeneration: -1 });
  if (status && initial) status.default = initial;

  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames && { shortNames }),
        categories: ['flotilla'],
      },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      versions: [
        {
          name: apiVersion.slice(group.length + 1),
          served: true,
          storage: true,
          subresources: { status: {}, ...(scale && { scale }) },
          ...(columns && { additionalPrinterColumns: columns }),
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}

function nameRule(name: z.ZodString): Schema {
  const { pattern, minLength, maxLength } = structuralSchemaOf(name);
  return { type: 'string', minLength, maxLength, pattern };
}
