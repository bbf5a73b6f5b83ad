// Which of the NetObserv operator's objects are the console's. The flow pipeline's have the same owner and label, so
// only names tell them apart.
import { controllerOf, isControlledBy, type Obj } from '@flotilla/runtime';
import { ConfigMap, Secret } from '@flotilla/runtime/kinds';
import { FlowCollector } from './api.ts';
import type { Flags } from './flags.ts';
import { ConsolePlugin } from './kinds.ts';
import { MANAGED_LABEL, PLUGIN } from './names.ts';
import { fixedChildren } from './ownership.ts';

export function claims(object: Obj, collector: Obj | undefined, flags: Flags): boolean {
  const { name, labels, namespace } = object.metadata;
  if (labels?.[MANAGED_LABEL] !== 'true' && !isControlledBy(object, collector)) return false;
  if (collector && namespace !== undefined && namespace !== namespaceOf(collector)) return false;
  const named = [...fixedChildren(flags), { kind: ConsolePlugin, name: PLUGIN }];
  if (named.some((child) => child.name === name && child.kind.is(object))) return true;
  // This may be a copy that only the pipeline mounts. With no controller it cannot be pruned, only adopted if wanted.
  return !controllerOf(object) && [ConfigMap.kind, Secret.kind].includes(object.kind);
}

function namespaceOf(collector: Obj): string | undefined {
  const parsed = FlowCollector.parse(collector);
  return 'resource' in parsed ? parsed.resource.spec.namespace : undefined;
}
