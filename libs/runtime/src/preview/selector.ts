import type { Labels, Obj } from '@flotilla/kube-client';
import type { WatchScope } from '../loop/manager/watch-scopes.ts';
import type { Setup } from './setup.ts';

const TERM = /^(!?)\s*([\w./-]+)\s*(?:(==?|!=|in\b|notin\b)\s*\(?([^()]*)\)?)?$/;

/** Whether a process would serve a resource that the server has yet to see. */
export function isWatched({ controllers }: Setup, { namespaces, selector = '' }: WatchScope, resource: Obj): boolean {
  const { namespace, labels = {} } = resource.metadata;
  const controller = controllers.find(({ api }) => api?.is(resource));
  if (!controller) return true;
  const isSpread = namespace !== undefined && controller.namespace === undefined && namespaces.length > 0;
  return (!isSpread || namespaces.includes(namespace)) && isSelected(selector, labels);
}

/** A term that is not understood matches. */
export function isSelected(selector: string, labels: Labels): boolean {
  return selector.split(/,(?![^(]*\))/).every((term) => {
    const [, not, key, operator = '', values] = TERM.exec(term.trim()) ?? [];
    if (key === undefined) return true;
    const isAmong = values?.split(',').some((value) => value.trim() === labels[key]) ?? Object.hasOwn(labels, key);
    return isAmong !== (not === '!' || ['!=', 'notin'].includes(operator));
  });
}
