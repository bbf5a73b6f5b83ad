// The Website operator with one bug, chosen by BUG, to prove that the suite can fail. The runtime rules most of these
// bugs out, so they go round it: with a plan that remembers things, or with a client of their own.
import { randomBytes } from 'node:crypto';
import { valueAt, withValueAt } from '@flotilla/json';
import { connect, loadConfig, refOf, type Obj } from '@flotilla/kube-client';
import {
  runOperator,
  secretData,
  waiting,
  type Applied,
  type Child,
  type Context,
  type Controller,
} from '@flotilla/runtime';
import { ConfigMap, Deployment, Secret } from '@flotilla/runtime/kinds';
import { operator, Website } from '../website/operator.ts';

type Bug = (inner: Controller) => Controller;

const client = connect(await loadConfig(), { fieldManager: 'bug', userAgent: 'bug' });
const ignore = (): void => undefined;
const newToken = (): object => secretData({ TOKEN: randomBytes(24).toString('hex') });
const set = (child: Applied, path: string, value: unknown): Applied => ({
  ...child,
  apply: { ...child.apply, ...withValueAt(child.apply, path.split('/'), value) },
});

/** Rewrites the children of one kind. */
function rewriting(kind: string, rewrite: (child: Applied, site: Obj, context: Context) => Child): Bug {
  return (inner) => ({
    ...inner,
    plan(site, context) {
      const planned = inner.plan(site, context);
      const children = planned.children?.map((child) =>
        site && 'apply' in child && child.apply.kind === kind ? rewrite(child, site, context) : child,
      );
      return { ...planned, children };
    },
  });
}

/** Does something on the side whenever the plan runs. */
function meddling(act: (site: Obj, context: Context) => void): Bug {
  return rewriting('ConfigMap', (child, site, context) => {
    act(site, context);
    return child;
  });
}

function polling(act: () => Promise<unknown>): Bug {
  return (inner) => {
    setInterval(() => void act(), 500);
    return inner;
  };
}

const processToken = newToken();

const BUGS: Readonly<Record<string, Bug>> = {
  // It clears away a Deployment that its resource does not own.
  'stale views': meddling(({ metadata }, context) => {
    const servers = context.get(Deployment, metadata.name);
    if (servers && !context.owns(servers)) client.delete(refOf(Deployment, servers)).catch(ignore);
  }),
  // A page that is not in the scenario is stored once, and never updated.
  'random specs': rewriting('ConfigMap', (child, site) =>
    valueAt(site, ['spec', 'html']) === 'closed' ? child : { ...child, initial: ['data'] },
  ),
  // It takes a foreign ConfigMap for its own, by its name.
  tampering: meddling(({ metadata }, context) => {
    const page = context.get(ConfigMap, metadata.name);
    if (page && !context.owns(page)) client.delete(refOf(ConfigMap, page)).catch(ignore);
  }),
  // A page that is not in the scenario gets another token.
  'wrong edits': rewriting('Secret', (child, site) =>
    valueAt(site, ['spec', 'html']) === 'ope' ? { ...set(child, 'data', processToken), initial: [] } : child,
  ),
  // Its finalizer waits for an orphaned Deployment to go.
  deletions: (inner) => ({
    ...inner,
    finalizer: 'example.flotilla.io/bug',
    plan(site, context) {
      const servers = site?.metadata.deletionTimestamp ? context.get(Deployment, site.metadata.name) : undefined;
      const isStuck =
        servers && (site?.metadata.finalizers?.includes('orphan') === true || !servers.metadata.ownerReferences);
      return isStuck ? { ...inner.unplanned(site), problems: [waiting('Stuck', 'Stuck')] } : inner.plan(site, context);
    },
  }),
  // It compares the stored image with the wanted one, and tries again until they agree.
  'other writers': rewriting('Deployment', (child, { metadata }, context) => {
    const image = context.get(Deployment, metadata.name)?.spec?.template.spec?.containers[0]?.image;
    return image === undefined || image.startsWith('nginx')
      ? child
      : set(child, 'metadata/annotations/try', String(Math.random()));
  }),
  // A request whose failure nobody handles.
  outages: polling(() => client.list({ kind: Website })),
  // It writes whether or not it leads.
  failover: polling(async () => {
    const sites = process.argv.includes('--leader-elect')
      ? await client.list({ kind: Website }).catch(ignore)
      : undefined;
    for (const site of sites?.items ?? []) await client.patch(refOf(Website, site), { merge: {} }).catch(ignore);
  }),
  // It logs the Secret.
  leaks: meddling(({ metadata }, context) => {
    console.log(JSON.stringify({ secret: context.get(Secret, metadata.name) }));
  }),
};

const bug = BUGS[process.env.BUG ?? ''];
if (!bug) throw new Error(`BUG must be one of: ${Object.keys(BUGS).join(', ')}`);
const buggy: typeof operator = { ...operator, controllers: (...args) => operator.controllers(...args).map(bug) };
await runOperator(buggy);
