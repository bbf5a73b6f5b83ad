// Tells what each file of a tree is: a manifest to apply as it is, or a part of something that must be rendered.
import { posix } from 'node:path';
import { kustomizationsIn, withBases, type Kustomization } from './kustomizations.ts';
import { isKustomization, folderOf, isWithin, withParents, type SourceFile } from './source-file.ts';
import type { Tree } from './tree.ts';

const MANIFEST = /\.(ya?ml|json)$/i;
const TEMPLATE = /\.(tmpl|tpl|gotmpl|template|j2|jinja2?|erb|in|envsubst|jsonnet|libsonnet|cue|tf|tftpl)$/i;

export interface Chart {
  readonly file: SourceFile;
  readonly files: SourceFile[];
}

export class Layout {
  /** Those that no other includes. */
  readonly outermost: Kustomization[];
  /** The rest, but for Components. */
  readonly inner: Kustomization[];
  /** Flux can add a Component that no kustomization names. */
  readonly looseComponents: Kustomization[];
  readonly plain: SourceFile[] = [];
  /** Manifests that a kustomization could include, and does not. */
  readonly leftOut: SourceFile[] = [];
  readonly included: SourceFile[] = [];
  readonly charts: Chart[];
  /** In another language than YAML. */
  readonly templates: SourceFile[] = [];
  /** By a file's key, the folders of the kustomizations that include it. */
  readonly #includers = new Map<string, string[]>();
  readonly #kustomized: ReadonlySet<string>;

  /** What a kustomization of the `base` included, and none does now, has been dropped. It is not applied by itself. */
  constructor(tree: Tree, base?: Layout) {
    const all = kustomizationsIn(tree);
    this.#kustomized = new Set(all.map(({ file }) => file.folder));
    for (const { file, files } of all)
      for (const { key } of files.filter((one) => one !== file))
        this.#includers.set(key, [...(this.#includers.get(key) ?? []), file.folder]);

    const charts = new Map<string, Chart>();
    for (const file of tree.files)
      if (posix.basename(file.key) === 'Chart.yaml') charts.set(file.folder, { file, files: [] });
    const inCharts = new Set<SourceFile>();
    for (const file of tree.files) {
      const chart = outermostChart(file.folder, charts);
      const path = chart && posix.relative(`/${chart.file.folder}`, `/${file.key}`);
      if (path !== undefined && !/\.md$/i.test(path)) chart?.files.push(file);
      if (path !== undefined && /^((templates|charts|crds|files|ci)\/|values[^/]*$)/.test(path)) inCharts.add(file);
    }
    this.charts = [...charts.values()].filter(({ files }) => files.length > 0);

    for (const { file, files } of this.charts)
      for (const [, path = ''] of file.text.matchAll(/file:\/\/([^\s"',}]+)/g))
        files.push(
          ...(charts.get(posix.join(file.folder, path, '.'))?.files ?? []).filter((one) => !files.includes(one)),
        );

    const isDropped = ({ key }: SourceFile): boolean =>
      (base ? (base.#includers.get(key) ?? []) : []).some((by) => this.#kustomized.has(by) || !isWithin(key, by));
    // A kustomization that is new takes the place of whatever applied the folder before.
    const isCovered = ({ folder }: SourceFile): boolean =>
      this.#kustomized.has(folder) ||
      (base !== undefined &&
        withParents(folder).some((one) => this.#kustomized.has(one) && !base.#kustomized.has(one)));
    const isOutermost = (one: Kustomization): boolean => {
      const includers = this.#includers.get(one.file.key) ?? [];
      // Those that include each other must not hide each other.
      const isCircular = (): boolean => includers.every((by) => withBases(one).some(({ file }) => file.folder === by));
      return named.has(one.file.folder) || (isCircular() && !isDropped(one.file));
    };
    const named = new Set(tree.folders.map((folder) => tree.fileAt(folder).key));
    const walked = new Set(tree.files);
    const found = all.filter(({ file }) => walked.has(file) && !inCharts.has(file));
    this.outermost = found.filter((one) => !one.isComponent && isOutermost(one));
    this.inner = found.filter((one) => !one.isComponent && !isOutermost(one));
    this.looseComponents = found.filter(
      ({ file, isComponent }) => isComponent && !this.#includers.has(file.key) && !isDropped(file),
    );
    for (const file of tree.files) {
      if (tree.named.has(file)) this.plain.push(file);
      else if (inCharts.has(file) || isKustomization(file.path)) continue;
      else if (this.#includers.has(file.key)) this.included.push(file);
      else if (TEMPLATE.test(file.key)) this.templates.push(file);
      else if (MANIFEST.test(file.key)) (isCovered(file) || isDropped(file) ? this.leftOut : this.plain).push(file);
    }
  }
}

/** A subchart is a part of the chart that it lies in. */
function outermostChart(folder: string, charts: ReadonlyMap<string, Chart>): Chart | undefined {
  if (charts.size === 0) return undefined;
  return (folder === '' ? undefined : outermostChart(folderOf(folder), charts)) ?? charts.get(folder);
}
