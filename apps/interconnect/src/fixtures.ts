// For tests: a mesh called `mesh` in the namespace `shop`, and the objects around it.
import { secretData, type Obj } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { runPlan, type TestOutcome, type World } from '@flotilla/runtime/testing';
import { Interconnect } from './api.ts';
import { interconnectController } from './controller.ts';

export const images = {
  'qpid-dispatch': 'registry.example/router:default',
  'skupper-router': 'registry.example/skupper:default',
};
export const controller = interconnectController(images['qpid-dispatch'], images['skupper-router']);

const { apiVersion, kind } = Interconnect;
export const resource = {
  apiVersion,
  kind,
  metadata: { name: 'mesh', namespace: 'shop', uid: 'mesh-uid', resourceVersion: '7', generation: 1 },
};

export function plan(spec: object, world?: World, status?: object): Promise<TestOutcome> {
  return runPlan(controller, { ...resource, spec, status }, world);
}

/** As someone else would have stored it. */
export function theirs<T extends Obj>(object: T): T {
  const uid = `${object.kind}/${object.metadata.name}`;
  return { ...object, metadata: { namespace: 'shop', uid, generation: 1, ...object.metadata } };
}

/** As the operator would have stored it. */
export function ours<T extends Obj>(object: T): T {
  const ownerReferences = [{ apiVersion, kind, name: 'mesh', uid: 'mesh-uid', controller: true }];
  return theirs({ ...object, metadata: { ...object.metadata, ownerReferences } });
}

export function secret(name: string, texts: Readonly<Record<string, string>> = {}): Secret {
  return theirs(Secret.of({ metadata: { name }, data: secretData(texts) }));
}

export function namesOf(objects: readonly Obj[]): string[] {
  return objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();
}
