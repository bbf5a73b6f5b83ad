// The console's account, and what it may do.
import { ClusterRoleBinding, ServiceAccount } from '@flotilla/runtime/kinds';
import { ClusterRole } from './kinds.ts';
import { TOKEN_REVIEW_ROLE } from './names.ts';
import type { Site } from './site.ts';

export function account({ names, namespace }: Site): ServiceAccount {
  return ServiceAccount.of({ metadata: { name: names.app, namespace, labels: { app: names.app } } });
}

/** The backend checks its callers' tokens with this role. */
export function tokenReviewBinding(site: Site): ClusterRoleBinding {
  return binding(site, site.names.binding, TOKEN_REVIEW_ROLE);
}

/** For the standalone console's status icon. The operator holds this right itself, so it may grant it. */
export function readerRole({ names }: Site): ClusterRole {
  return ClusterRole.of({
    metadata: { name: names.reader, labels: { app: names.app } },
    rules: [
      { apiGroups: ['flows.netobserv.io'], resources: ['flowcollectors'], resourceNames: ['cluster'], verbs: ['get'] },
    ],
  });
}

export function readerBinding(site: Site): ClusterRoleBinding {
  return binding(site, site.names.reader, site.names.reader);
}

function binding({ names, namespace }: Site, name: string, role: string): ClusterRoleBinding {
  return ClusterRoleBinding.of({
    metadata: { name, labels: { app: names.app } },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', name: names.app, namespace }],
  });
}
