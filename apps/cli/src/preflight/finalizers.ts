import { Namespace } from '@flotilla/kube-client/kinds';
import { nameOf } from '@flotilla/runtime/internal';
import type { Finding, Survey } from './survey.ts';

/** The original's finalizers that nothing will remove. */
export async function finalizerFindings(survey: Survey): Promise<Finding[]> {
  const { original, shell } = survey;
  const findings: Finding[] = [];
  for (const { on, name, effect } of original.finalizers ?? []) {
    for (const object of await survey.list({ kind: on, metadataOnly: true })) {
      const index = object.metadata.finalizers?.indexOf(name) ?? -1;
      if (index < 0) continue;
      const path = `/metadata/finalizers/${index}`;
      const removal = [
        { op: 'test', path, value: name },
        { op: 'remove', path },
      ];
      // A Namespace is emptied whatever its finalizers. Anything else keeps its children until the last has gone.
      const holdsChildren = object.metadata.deletionTimestamp !== undefined && !Namespace.is(object);
      findings.push({
        check: 'finalizer',
        subject: nameOf(object),
        message: holdsChildren
          ? `It is being deleted, and all that it owns goes once its finalizer ${name} does. Save it first`
          : `Only ${original.name} removes the finalizer ${name}, so ${effect}`,
        commands: [holdsChildren ? shell.backup() : shell.patch(object, removal)],
      });
    }
  }
  return findings;
}
