// The objects that a set of files would put in clusters. It reads only as much as it is asked to.
import { hash } from 'node:crypto';
import type { Finding } from '@flotilla/runtime/internal';
import { progress } from '../output/terminal.ts';
import { ADVICE } from './advice.ts';
import type { AppliedFolders } from './applied-folders.ts';
import { APPLIER_KINDS, type Applier, type Placement } from './appliers.ts';
import { SECRET_SOURCE_KINDS, type Contents, type Reader } from './contents.ts';
import { filesOf, withBases, type Kustomization } from './kustomizations.ts';
import { build } from './kustomize.ts';
import { Layout } from './layout.ts';
import { isWorthParsing, mentionsOurs } from './mentions.ts';
import { originOf, type Place } from './origins.ts';
import { MAX_BYTES, withParents, type SourceFile } from './source-file.ts';
import type { Tree } from './tree.ts';
import { digestOf, neverRead, unbuilt, unfetched, unreadOf, unreadTemplate, type Unread } from './unread.ts';
import { CRD, type Written } from './written.ts';

export interface Entry extends Written {
  /** The file, or the kustomization that it was built from. */
  readonly source: SourceFile;
  readonly isBuilt: boolean;
  placeOf(field?: string): Place;
}

/** The same in the base as in the head. */
export const idOf = ({ name, source }: Entry): string => `${name} in ${source.key}`;

export interface FoundApplier {
  readonly applier: Applier;
  readonly source: SourceFile;
}

export class Repository {
  readonly tree: Tree;
  readonly layout: Layout;
  readonly entries: Entry[] = [];
  readonly unread: Unread[] = [];
  readonly findings: Finding[] = [];
  /** As they are written, in plain files and in those that kustomizations include. */
  readonly appliers: FoundApplier[] = [];
  /** As a cluster gets them, from the files that have been read and the kustomizations that have been built. */
  readonly finalAppliers: FoundApplier[] = [];
  readonly #reader: Reader;
  readonly #done = new Set<SourceFile>();
  /** By folder, what applies it. */
  readonly #applied = new Map<string, Applier[]>();
  #other: Repository | undefined;

  constructor(tree: Tree, reader: Reader, base?: Repository) {
    this.tree = tree;
    this.#reader = reader;
    this.layout = new Layout(tree, base?.layout);
  }

  /** The kustomizations that go to a cluster: those that no other includes, and those that an applier names. */
  get kustomizations(): Kustomization[] {
    const { outermost, inner } = this.layout;
    return [...outermost, ...inner.filter(({ file }) => this.#applied.has(file.folder))];
  }

  get appliedFolders(): string[] {
    return [...this.#applied.keys()];
  }

  /** The kustomizations whose remote bases were left alone. */
  get remoteBases(): Unread[] {
    return this.kustomizations.flatMap((one) => (this.#done.has(one.file) ? undefined : unfetched(one)) ?? []);
  }

  contentsOf(file: SourceFile): Contents | undefined {
    const { bytes } = file;
    return bytes && this.#reader.read(bytes, file.digest);
  }

  /** Call it first, if Flux's and Argo CD's objects are to count. */
  readAppliers(folders: AppliedFolders): void {
    const { plain, included } = this.layout;
    for (const source of [...plain, ...included].filter(({ kinds }) => !kinds.isDisjointFrom(APPLIER_KINDS)))
      for (const applier of this.contentsOf(source)?.appliers ?? []) {
        this.appliers.push({ applier, source });
        for (const folder of folders.of(applier))
          this.#applied.set(folder, [...(this.#applied.get(folder) ?? []), applier]);
      }
  }

  /** Reads all that may hold one of our kinds. `other` is the other side of the change. */
  async readResources(other: Repository | undefined): Promise<void> {
    this.#other = other;
    const { plain, leftOut, templates } = this.layout;
    for (const [index, file] of plain.entries()) {
      progress(`Reading file ${index + 1} of ${plain.length}`);
      if (this.tree.named.has(file) || !file.bytes || isWorthParsing(file)) this.#readFile(file);
    }
    for (const file of leftOut.filter(mentionsOurs)) this.#warnOfLeftOut(file);
    this.unread.push(...neverRead(this.tree, this.layout));
    for (const file of templates) {
      const isEdited = other?.layout.templates.some((one) => one.key === file.key && one.digest !== file.digest);
      this.unread.push(unreadTemplate(file, isEdited && mentionsOurs(file) ? this.contentsOf(file) : undefined));
    }

    const fetchedAlike = new Set(other?.kustomizations.map((one) => unfetched(one)?.digest()));
    const isDue = (one: Kustomization): boolean => {
      const remote = unfetched(one);
      if (remote) return filesOf(one).some(mentionsOurs) || (other !== undefined && !fetchedAlike.has(remote.digest()));
      return filesOf(one).some(isWorthParsing) || withBases(one).some(({ isOpaque }) => isOpaque);
    };
    await this.#build(this.kustomizations.filter(isDue));
  }

  /** Reads the plain files that have one of these kinds, or something that makes or holds one. */
  readKinds(kinds: readonly string[]): void {
    const all = [...kinds, ...SECRET_SOURCE_KINDS, 'Namespace', CRD.kind].flatMap((kind) => [kind, `${kind}List`]);
    const wanted = new Set(all.map((kind) => kind.toLowerCase()));
    for (const file of this.layout.plain) if (!file.kinds.isDisjointFrom(wanted)) this.#readFile(file);
  }

  /** Builds the kustomizations whose files are wanted, but fetches nothing for one that is unchanged. False if there is none. */
  async buildWhere(isWanted: (files: readonly SourceFile[]) => boolean): Promise<boolean> {
    const others = this.#other && new Map(this.#other.kustomizations.map((one) => [one.file.key, one]));
    const isDue = (one: Kustomization): boolean => {
      const files = filesOf(one);
      if (!unfetched(one)) return isWanted(files);
      const twin = others?.get(one.file.key);
      const former = twin ? filesOf(twin) : [];
      return others !== undefined && [files, former].some(isWanted) && digestOf(former) !== digestOf(files);
    };
    const due = this.kustomizations.filter((one) => !this.#done.has(one.file) && isDue(one));
    await this.#build(due);
    return due.length > 0;
  }

  /** A folder that nothing applies on this side is placed as on the other, so that a new applier moves nothing. */
  #placementsOf({ folder }: SourceFile): (Placement | undefined)[] {
    const nearest = (applied: ReadonlyMap<string, Applier[]> | undefined): Applier[] | undefined =>
      withParents(folder)
        .map((one) => applied?.get(one)?.filter(({ isRecursive }) => one === folder || (isRecursive && one !== '')))
        .find((appliers) => appliers?.length);
    const appliers = nearest(this.#applied) ?? nearest(this.#other && this.#other.#applied);
    return appliers
      ? [...new Map(appliers.map(({ placement }) => [placement?.namespace, placement])).values()]
      : [undefined];
  }

  /** With the objects that it comes to in each namespace that it is applied to. */
  #placed(source: SourceFile, bytes: Buffer, digest: string): Contents {
    const [first, ...rest] = this.#placementsOf(source);
    let contents = this.#reader.read(bytes, digest, first);
    for (const placement of rest) {
      const known = new Set(contents.objects.map(({ name }) => name));
      const more = this.#reader.read(bytes, digest, placement).objects.filter(({ name }) => !known.has(name));
      contents = { ...contents, objects: [...contents.objects, ...more] };
    }
    return contents;
  }

  #readFile(file: SourceFile): void {
    if (this.#done.has(file)) return;
    this.#done.add(file);
    const { bytes } = file;
    const contents = bytes && this.#placed(file, bytes, file.digest);
    if (!contents) {
      const reason = `a file that you may not read, or of more than ${MAX_BYTES / 2 ** 20} MiB`;
      this.unread.push({ ...unreadOf(file, reason, ADVICE.mend), files: undefined });
      return;
    }
    this.#add(contents, file, false, (written, field) => ({ file: file.path, line: written.lineOf(field) }));
    if (!contents.error) return;
    const { line, reason } = contents.error;
    const isTemplate = !this.#reportSyntax(file, contents) && isTemplateAt(file, line);
    this.unread.push({
      ...unreadOf(file, isTemplate ? 'a template' : reason, isTemplate ? ADVICE.render : ADVICE.mend),
      line,
    });
  }

  /** A file that is not YAML is a fault if the user named it, or if it was meant as one of our resources. */
  #reportSyntax(file: SourceFile, contents: Contents | undefined): boolean {
    if (!contents?.error) return false;
    const { line, reason } = contents.error;
    const isMeant =
      this.tree.named.has(file) || (file.kinds.size > 0 && mentionsOurs(file) && !isTemplateAt(file, line));
    if (isMeant) this.findings.push({ severity: 'error', file: file.path, line, message: reason });
    return isMeant;
  }

  async #build(due: readonly Kustomization[]): Promise<void> {
    const outputs = await Promise.all(due.map(build));
    for (const [index, kustomization] of due.entries()) {
      const { file } = kustomization;
      this.#done.add(file);
      const files = filesOf(kustomization);
      const output = outputs[index] ?? '';
      const contents = typeof output === 'string' ? undefined : this.#placed(file, output, hash('sha256', output));
      if (!contents || contents.error) {
        this.unread.push(unbuilt(kustomization, contents?.error?.reason ?? String(output)));
        for (const one of files.filter(mentionsOurs)) this.#reportSyntax(one, this.contentsOf(one));
        continue;
      }
      let sources: { file: SourceFile; written: Written }[] | undefined;
      this.#add(contents, file, true, (built, field) => {
        sources ??= files.flatMap(
          (one) => this.contentsOf(one)?.objects.map((written) => ({ file: one, written })) ?? [],
        );
        return originOf(built, field, sources, file);
      });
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
    if (isBuilt) this.finalAppliers.push(...contents.appliers.map((applier) => ({ applier, source })));
    for (const { line, digest } of contents.hidden) {
      const unread = unreadOf(source, 'one of our kinds inside another object', ADVICE.render);
      this.unread.push({
        ...unread,
        line: isBuilt ? undefined : line,
        key: `${source.key}#`,
        files: undefined,
        digest: () => digest,
      });
    }
  }

  #warnOfLeftOut(file: SourceFile): void {
    for (const { name, lineOf, isResource } of this.contentsOf(file)?.objects ?? []) {
      const message = `${name}: is not applied, as no kustomization includes this file`;
      if (isResource) this.findings.push({ severity: 'warning', file: file.path, line: lineOf(), message });
    }
  }
}

const isTemplateAt = ({ text }: SourceFile, line = 0): boolean =>
  /\{\{|\{%|<%/.test(text.split(/\r\n?|\n/)[line - 1] ?? '');
