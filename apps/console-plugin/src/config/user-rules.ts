// Recording rules that users describe to the health page, in an annotation of their PrometheusRule.
import { parseJson, type Context, type Labels } from '@flotilla/runtime';
import * as z from 'zod';
import { PrometheusRule } from '../kinds.ts';
import { someOf, sortedEntries } from '../text.ts';
import type { RecordingRules } from './health-rules.ts';
import { toYaml } from './yaml.ts';

export const RULE_LABELS = { netobserv: 'true' };
const ANNOTATION = 'netobserv.io/network-health';

/** For all objects together. Any tenant may write one, and a ConfigMap holds only 1 MiB. */
const MAX_BYTES = 512 * 1024;
/** For one rule. Checked first, as measuring thousands of short values is slow. */
const MAX_VALUES = 64;

const descriptions = z.record(z.string(), z.record(z.string(), z.string()));

export function userRules(context: Context): RecordingRules {
  const annotations: (readonly [string, Labels])[] = [];
  const skipped: string[] = [];
  let room = MAX_BYTES;
  for (const object of context.list(PrometheusRule, { labels: RULE_LABELS })) {
    const title = `${object.metadata.namespace ?? ''}/${object.metadata.name}`;
    const entries = entriesOf(object);
    const isWide = entries?.some(([, values]) => Object.keys(values).length > MAX_VALUES);
    // Measured at the depth where they stand in the file.
    const bytes = entries?.length && !isWide ? Buffer.byteLength(toYaml({ frontend: { rules: new Map(entries) } })) : 0;
    if (!entries) skipped.push(`${title} (not JSON from rule names to maps of strings)`);
    else if (isWide) skipped.push(`${title} (a rule has more than ${MAX_VALUES} values)`);
    else if (bytes > room) skipped.push(`${title} (past the ${MAX_BYTES / 1024} KiB that all of them may take)`);
    else {
      annotations.push(...entries);
      room -= bytes;
    }
  }
  const message = `The annotation ${ANNOTATION} is ignored on PrometheusRule ${someOf(skipped)}`;
  return {
    annotations,
    warnings: skipped.length > 0 ? [{ type: 'Warning', reason: 'HealthRulesSkipped', message }] : [],
  };
}

/** Undefined if the annotation is malformed. */
function entriesOf({ metadata, spec }: PrometheusRule): [string, Labels][] | undefined {
  const text = metadata.annotations?.[ANNOTATION];
  if (!text) return [];
  const described = descriptions.safeParse(parseJson(text)).data;
  const rules = (spec?.groups ?? []).flatMap((group) => group.rules ?? []);
  const recorded = new Set(rules.filter(({ labels }) => labels?.netobserv === 'true').map(({ record }) => record));
  return described && sortedEntries(described).filter(([name]) => recorded.has(name));
}
