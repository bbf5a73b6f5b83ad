// An operator that OLM installed and a Helm release of it have a Lease each, unless they share a namespace.
import { reflect, type Sink } from '@flotilla/informers';
import { asError, type Obj } from '@flotilla/kube-client';
import { ClusterRoleBinding, RoleBinding } from '@flotilla/kube-client/kinds';
import { onceEach } from './once-each.ts';
import { overlap, readClaim, type Options } from './other-releases.ts';

/**
 * With `FLOTILLA_YIELD_TO_HELM`, resolves to true once no Helm release serves our namespaces, and calls `stop` if one
 * comes later. False if `signal` aborts first. A release counts only if it is bound in every watched namespace, or in
 * the cluster if all are watched: one namespace's admin must not be able to stop the others' operator.
 */
export function yieldToHelm(options: Options, stop: () => void): Promise<boolean> {
  const { client, operator, watchNamespaces, log, signal } = options;
  if (process.env.FLOTILLA_YIELD_TO_HELM !== 'true') return Promise.resolve(true);
  const ours = { release: '', lease: '', namespaces: [...watchNamespaces], labels: [] };
  const places = watchNamespaces.length > 0 ? watchNamespaces : [undefined];
  /** For each place that has been listed, the release of each binding. */
  const found = new Map<string | undefined, Map<string, string>>();
  const free = Promise.withResolvers<boolean>();
  const warn = onceEach((message) => log.warn(message));
  let working = false;

  function judge(): void {
    if (places.some((place) => !found.has(place))) return;
    const releases = Array.from(found.values(), (bindings) => new Set(bindings.values()));
    const [rival] = releases.reduce((all, more) => all.intersection(more));
    if (rival === undefined) {
      working = true;
      free.resolve(true);
      return;
    }
    warn(`The Helm release ${rival} serves the same resources. This operator stands by until it is uninstalled.`);
    if (working) stop();
  }

  for (const namespace of places) {
    let bindings = new Map<string, string>();
    const note = ({ metadata: { name, annotations } }: Obj): void => {
      const claim = readClaim(annotations?.['flotilla.io/serves']);
      if (claim && overlap(ours, claim)) bindings.set(name, claim.release);
      else bindings.delete(name);
    };
    const sink: Sink = {
      listing: () => void (bindings = new Map()),
      listed: (objects) => objects.forEach(note),
      synced() {
        found.set(namespace, bindings);
        judge();
      },
      changed(event) {
        if (event.type === 'BOOKMARK') return;
        if (event.type === 'DELETED') bindings.delete(event.object.metadata.name);
        else note(event.object);
        judge();
      },
      failed: (error) => warn(`Cannot look for Helm releases: ${asError(error).message}`),
    };
    const kind = namespace === undefined ? ClusterRoleBinding : RoleBinding;
    const query = { kind, namespace, labelSelector: `flotilla.io/operator=${operator}`, metadataOnly: true };
    void reflect(client, query, sink, signal).then(() => free.resolve(false));
  }
  return free.promise;
}
