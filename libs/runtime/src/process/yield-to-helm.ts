// An operator that OLM installed and a Helm release of it have a Lease each, unless they share a namespace.
import { reflect, type Sink } from '@flotilla/informers';
import { asError, type Obj } from '@flotilla/kube-client';
import { ClusterRoleBinding, RoleBinding } from '@flotilla/kube-client/kinds';
import { onceEach } from './once-each.ts';
import { bindingsOf, claimOf, overlap, type Options } from './other-releases.ts';

/**
 * With `FLOTILLA_YIELD_TO_HELM`, resolves to true once it is known that no Helm release serves our namespaces, and calls
 * `stop` if one comes later. False if `signal` aborts first.
 *
 * A release counts only if it is bound in every watched namespace, or in the cluster if all are watched: one namespace's
 * admin must not be able to stop the others' operator. So one namespace without it settles the question.
 */
export function yieldToHelm(options: Options, stop: () => void): Promise<boolean> {
  const { client, operator, watchNamespaces, log, signal } = options;
  if (process.env.FLOTILLA_YIELD_TO_HELM !== 'true') return Promise.resolve(true);
  const ours = { namespaces: [...watchNamespaces], labels: [] };
  const places = new Set(watchNamespaces.length > 0 ? watchNamespaces : [undefined]);
  /** The releases in each place whose watch is sound. */
  const known = new Map<string | undefined, Set<string>>();
  const free = Promise.withResolvers<boolean>();
  const warn = onceEach((message) => log.warn(message));
  let working = false;

  function learn(place: string | undefined, releases: Set<string>): void {
    const [rival] = [...known.set(place, releases).values()].reduce((all, more) => all.intersection(more));
    if (rival === undefined) {
      working = true;
      free.resolve(true);
    } else if (known.size === places.size) {
      warn(`The Helm release ${rival} serves the same resources. This operator stands by until it is uninstalled.`);
      if (working) stop();
    }
  }

  for (const namespace of places) {
    /** By the binding's name. */
    const releases = new Map<string, string>();
    const note = (binding: Obj): void => {
      const claim = claimOf(binding);
      if (claim && overlap(ours, claim)) releases.set(binding.metadata.name, claim.release);
      else releases.delete(binding.metadata.name);
    };
    const report = (): void => learn(namespace, new Set(releases.values()));
    const sink: Sink = {
      listing: () => releases.clear(),
      listed: (bindings) => bindings.forEach(note),
      synced: report,
      changed(event) {
        if (event.type === 'DELETED') releases.delete(event.object.metadata.name);
        else if (event.type !== 'BOOKMARK') note(event.object);
        report();
      },
      failed(error) {
        known.delete(namespace);
        warn(`Cannot look for Helm releases: ${asError(error).message}`);
      },
    };
    const kind = namespace === undefined ? ClusterRoleBinding : RoleBinding;
    void reflect(client, { ...bindingsOf(operator), kind, namespace }, sink, signal).then(() => free.resolve(false));
  }
  return free.promise;
}
