import { hash } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';

/** The uid is a salt: without it, whoever may read pods could test guesses of a password against the digest. */
export function digest(objects: readonly ((Obj & { data?: unknown; binaryData?: unknown }) | undefined)[]): string {
  return hash(
    objects.map((object) =>
      object ? { uid: object.metadata.uid, data: object.data ?? {}, binaryData: object.binaryData } : null,
    ),
  );
}
