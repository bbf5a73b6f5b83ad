// The objects that a set of files would put in clusters, and what among the files could not be read.
import { hash as hashBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { hash } from '@flotilla/json';
import type { Finding } from '@flotilla/runtime/internal';
import { progress } from '../output/terminal.ts';
import { APPLIER_KINDS, type Applier } from './appliers.ts';
import { CRD, SECRET_SOURCE_KINDS, type Contents, type Reader, type Written } from './contents.ts';
import { filesOf, withBases, type Kustomization } from './kustomizations.ts';
import { build } from './kustomize.ts';
import { Layout } from './layout.ts';
import { isWorthParsing, mentionsOurs } from './mentions.ts';
import { originOf, type Place } from './origins.ts';
import { MAX_BYTES, type SourceFile } from './source-file.ts';
import type { Tree } from './tree.ts';

const RENDER = 'Render it before and after the change, and give the results to --base and -f';

export interface Entry extends Written {
  /** The file, or the kustomization that it was built from. */
  readonly source: SourceFile;
  readonly isBuilt: boolean;
  placeOf(field?: string): Place;
}

/** Something that was passed over. */
export interface Unread extends Place {
  readonly key: string;
  /** What it is. */
  readonly reason: string;
  /** How to have it read. */
  readonly advice: string;
  readonly digest: () => string;
  /** The files that tell whether it bears on our resources. Without them, it may. */
  readonly files?: readonly SourceFile[];
}

export class Repository {
  readonly layout: Layout;
  readonly entries: Entry[] = [];
  readonly unread: Unread[] = [];
  readonly findings: Finding[] = [];
  readonly appliers: (Applier & { readonly source: SourceFile })[] = [];
  readonly #tree: Tree;
  readonly #reader: Reader;
  readonly #done = new Set<SourceFile>();

  constructor(tree: Tree, reader: Reader, base?: Repository) {
    this.#tree = tree;
    this.#reader = reader;
    this.layout = new Layout(tree, base?.layout);
  }

  /** Whether there is nothing to judge, as when the command before a pipe has failed. */
  get isEmpty(): boolean {
    const { files, named, closed } = this.#tree;
    const hasContent = (file: SourceFile): boolean => {
      if (!named.has(file)) return /^\s*[^#\s.-]/m.test(file.text) || !file.bytes;
      const contents = this.#contentsOf(file);
      return contents?.hasObjects !== false || contents.error !== undefined;
    };
    const { plain, leftOut, included, outermost, charts, templates } = this.layout;
    const isRendered = outermost.length + charts.length + templates.length + closed.length > 0;
    return files.length + closed.length === 0 || !(isRendered || [...plain, ...leftOut, ...included].some(hasContent));
  }

  get hasEmptyStdin(): boolean {
    const contents = this.#tree.stdin && this.#contentsOf(this.#tree.stdin);
    return contents !== undefined && !contents.hasObjects && !contents.error;
  }

  /** Reads all that may hold one of our kinds. A remote base is fetched only if the `other` side has not the same. */
  async readResources(other: Repository | undefined): Promise<void> {
    const { plain, leftOut, outermost, charts, templates } = this.layout;
    for (const [index, file] of plain.entries()) {
      progress(`Reading file ${index + 1} of ${plain.length}`);
      if (this.#tree.named.has(file) || !file.bytes || isWorthParsing(file)) this.#readFile(file);
    }
    for (const file of leftOut.filter(mentionsOurs)) this.#warnOfLeftOut(file);
    for (const { path, key, reason, target } of this.#tree.closed)
      this.unread.push({ file: path, key, reason, advice: 'Name it with -f', digest: () => target });
    for (const { file, files } of charts)
      this.#passOver(
        file,
        files,
        'a Helm chart',
        `Run "helm template ${dirname(file.path)}" before and after the change, and give the results to --base and -f`,
      );
    for (const file of templates) this.#passOver(file, [file], 'a template', RENDER);

    const others = new Set(other?.layout.outermost.filter(hasRemote).map(remoteDigest));
    const isDue = (one: Kustomization): boolean =>
      filesOf(one).some(isWorthParsing) || (other !== undefined && hasRemote(one) && !others.has(remoteDigest(one)));
    await this.#build(outermost.filter(isDue));
  }

  /** Reads the plain files that have one of these kinds, or something that makes, holds or applies one. */
  readKinds(kinds: readonly string[]): void {
    const all = [...kinds, ...SECRET_SOURCE_KINDS, 'Namespace', CRD.kind].flatMap((kind) => [kind, `${kind}List`]);
    const wanted = new Set(all.map((kind) => kind.toLowerCase()));
    for (const file of this.layout.plain) if (!file.kinds.isDisjointFrom(wanted)) this.#readFile(file);
  }

  readAppliers(): void {
    const kinds = new Set(APPLIER_KINDS.map((kind) => kind.toLowerCase()));
    for (const source of [...this.layout.plain, ...this.layout.included].filter(
      (one) => !one.kinds.isDisjointFrom(kinds),
    ))
      for (const applier of this.#contentsOf(source)?.appliers ?? []) this.appliers.push({ ...applier, source });
  }

  /** Builds the kustomizations whose files are wanted. False if none was left to build. */
  async buildWhere(isWanted: (files: readonly SourceFile[]) => boolean): Promise<boolean> {
    const due = this.layout.outermost.filter((one) => !this.#done.has(one.file) && isWanted(filesOf(one)));
    await this.#build(due);
    return due.length > 0;
  }

  /** Those that were not fetched. */
  get remoteBases(): Unread[] {
    return this.layout.outermost
      .filter((one) => !this.#done.has(one.file) && hasRemote(one))
      .map((one) => ({
        file: one.file.path,
        key: one.file.key,
        reason: 'a kustomization with a remote base, which is fetched only when it changes',
        advice: RENDER,
        digest: () => remoteDigest(one),
      }));
  }

  #contentsOf(file: SourceFile): Contents | undefined {
    const { bytes } = file;
    return bytes && this.#reader.read(bytes, file.digest);
  }

  #readFile(file: SourceFile): void {
    if (this.#done.has(file)) return;
    this.#done.add(file);
    const contents = this.#contentsOf(file);
    if (!contents) {
      const reason = `a file that you may not read, or of more than ${MAX_BYTES / 2 ** 20} MiB`;
      this.unread.push({ file: file.path, key: file.key, reason, advice: 'Split it', digest: () => file.digest });
      return;
    }
    this.#add(contents, file, false, (written, field) => ({ file: file.path, line: written.lineOf(field) }));
    if (!contents.error) return;
    const { line, reason } = contents.error;
    const isTemplate = /\{\{|\{%|<%/.test(file.text.split(/\r\n?|\n/)[(line ?? 0) - 1] ?? '');
    const isMeant = this.#tree.named.has(file) || (!isTemplate && mentionsOurs(file) && file.kinds.size > 0);
    if (isMeant) this.findings.push({ severity: 'error', file: file.path, line, message: reason });
    this.#passOver(file, [file], isTemplate ? 'a template' : reason, isTemplate ? RENDER : 'Mend it', line);
  }

  async #build(due: readonly Kustomization[]): Promise<void> {
    const outputs = await Promise.all(due.map(build));
    for (const [index, kustomization] of due.entries()) {
      const { file } = kustomization;
      this.#done.add(file);
      const files = filesOf(kustomization);
      const output = outputs[index] ?? '';
      const contents = typeof output === 'string' ? undefined : this.#reader.read(output, hashBytes('sha256', output));
      const cause = typeof output === 'string' ? output : contents?.error?.reason;
      if (cause !== undefined) {
        const isUnknown = withBases(kustomization).some((one) => one.hasRemote || one.refusal);
        const advice = `Run "kustomize build ${dirname(file.path)}" before and after the change, and give the results to --base and -f`;
        const unread = this.#unreadOf(file, files, `a kustomization that cannot be built: ${cause}`, advice);
        this.unread.push(isUnknown ? { ...unread, files: undefined } : unread);
      } else if (contents) {
        let sources: { file: SourceFile; written: Written }[] | undefined;
        this.#add(contents, file, true, (built, field) => {
          sources ??= files.flatMap(
            (one) => this.#contentsOf(one)?.objects.map((written) => ({ file: one, written })) ?? [],
          );
          return originOf(built, field, sources, file);
        });
      }
    }
  }

  #add(
    contents: Contents,
    source: SourceFile,
    isBuilt: boolean,
    placeOf: (written: Written, field?: string) => Place,
  ): void {
    for (const written of contents.objects)
      this.entries.push({ ...written, source, isBuilt, placeOf: (field) => placeOf(written, field) });
    for (const { line, digest } of contents.hidden) {
      const reason = 'one of our kinds inside another object';
      const place = { file: source.path, line: isBuilt ? undefined : line };
      this.unread.push({ ...place, key: `${source.key}#`, reason, advice: RENDER, digest: () => digest });
    }
  }

  #warnOfLeftOut(file: SourceFile): void {
    for (const { name, lineOf, isResource } of this.#contentsOf(file)?.objects ?? []) {
      const message = `${name}: is not applied, as no kustomization includes this file`;
      if (isResource) this.findings.push({ severity: 'warning', file: file.path, line: lineOf(), message });
    }
  }

  #passOver(file: SourceFile, files: readonly SourceFile[], reason: string, advice: string, line?: number): void {
    this.unread.push({ ...this.#unreadOf(file, files, reason, advice), line });
  }

  #unreadOf({ path, key }: SourceFile, files: readonly SourceFile[], reason: string, advice: string): Unread {
    return { file: path, key, reason, advice, files, digest: () => digestOf(files) };
  }
}

const digestOf = (files: readonly SourceFile[]): string => hash(files.map(({ key, digest }) => [key, digest]));
const hasRemote = (outermost: Kustomization): boolean => withBases(outermost).some((one) => one.hasRemote);
/** Only a kustomization can change what a remote base gives: a patch of one of our kinds would have had it built. */
const remoteDigest = (outermost: Kustomization): string => digestOf(withBases(outermost).map(({ file }) => file));
