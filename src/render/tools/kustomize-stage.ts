import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { isRecord } from '../../formats/fields.ts';
import { readDocuments, refuseAliasBomb } from '../../yaml/read.ts';
import { writeYaml } from '../../yaml/write.ts';
import { copyFolder, copyInto } from '../../workspace/files/copy.ts';
import type { Repository } from '../../workspace/access/credentials.ts';
import type { RenderJob } from '../job.ts';
import { LIMITS } from '../../workspace/limits.ts';
import { climbsOut, confined, nameIn, readText, statsOf } from '../../workspace/files/paths.ts';
import { KUSTOMIZATION_NAMES } from './context.ts';
import {
  type Fields,
  isInline,
  isRemote,
  itemsOf,
  type Reference,
  referencesIn,
  textLike,
} from './kustomization.ts';
import { refuseCharts, stageCharts } from './kustomize-charts.ts';

/** A repository's checkout (`root`), and the folder (`staged`) to which the files that Kustomize needs are copied. */
export interface Tree {
  readonly repository: Repository;
  readonly root: string;
  readonly staged: string;
  readonly depth: number;
}

/** The file being read, and the folder that its paths are relative to. */
interface Place extends Tree {
  readonly dir: string;
  readonly file: string;
  /** Whether its resources are configs of generators or transformers. */
  readonly holdsPlugins: boolean;
}

/**
 * A private copy of a kustomization and everything it refers to, including remote bases and charts. Every path is
 * checked as it is copied. Kustomize can then edit and build in the copy, with no network access.
 */
export class Stage {
  /** The paths named in kustomizations. They are not secret, and errors need them, so they are never redacted. */
  readonly names = new Set<string>();
  readonly folder: string;
  readonly #job: RenderJob;
  readonly #inflatesCharts: boolean;
  readonly #done = new Set<string>();
  readonly #remotes = new Map<string, string>();

  constructor(job: RenderJob, inflatesCharts: boolean) {
    this.#job = job;
    this.#inflatesCharts = inflatesCharts;
    this.folder = job.scratch();
  }

  /** Stages the kustomization in `dir`, after applying `edit` to it, and returns the folder of the copy. */
  async add(tree: Tree, dir: string, edit?: (fields: Fields) => void, holdsPlugins = false): Promise<string> {
    const { root, staged } = tree;
    const target = join(staged, nameIn(root, dir));
    if (!this.#isNew(`${holdsPlugins}:${target}`)) return target;
    const [name, second] = KUSTOMIZATION_NAMES.filter((each) => existsSync(join(dir, each)));
    if (name === undefined) throw new InputError(`${nameIn(root, dir)} has no kustomization.yaml`);
    if (second !== undefined) throw new InputError(`${nameIn(root, dir)} has both ${name} and ${second}`);
    const file = nameIn(root, join(dir, name));
    const fields =
      readDocuments(readText(root, join(dir, name)) ?? '', file, this.#job.budget)[0]?.value ?? {};
    if (!isRecord(fields)) throw new InputError(`${file}: must be a map`);
    edit?.(fields);
    await this.#follow(fields, { ...tree, dir, file, holdsPlugins });
    await mkdir(target, { recursive: true });
    // Write the parsed fields and not the original text, so that Kustomize sees exactly what was checked.
    await rm(join(target, name), { force: true });
    await writeFile(join(target, name), writeYaml(fields));
    return target;
  }

  #isNew(key: string): boolean {
    return this.#done.size < this.#done.add(key).size;
  }

  async #follow(fields: Fields, place: Place): Promise<void> {
    this.#job.caller.signal?.throwIfAborted();
    for (const reference of referencesIn(fields)) {
      const { path, role } = reference;
      // A folder may have a name that looks like inline YAML. If it exists, treat it as a path, so that it is checked.
      if (role !== 'resource' && isInline(path) && !existsSync(join(place.dir, path))) {
        refuseEscape(path, place, `${place.file}: an inline entry`);
        if (role === 'plugins') await this.#followPlugins(path, place);
      } else if (isRemote(path) && (path.includes('://') || !existsSync(join(place.dir, path)))) {
        const from = join(place.staged, nameIn(place.root, place.dir));
        reference.replace(relative(from, await this.#addRemote(reference, place, from)));
      } else await this.#addLocal(reference, place);
    }
    if (this.#inflatesCharts) await stageCharts(this.#job, fields, place);
    else refuseCharts(fields, place);
  }

  async #addLocal({ path, role, replace }: Reference, place: Place): Promise<void> {
    const { root, staged, dir, file } = place;
    this.names.add(path);
    const subject = `${file}: ${path}`;
    refuseEscape(path, place, subject);
    const real = confined(root, join(dir, path), subject);
    if (real === undefined) {
      if (role === 'file') return;
      throw new InputError(`${subject} does not exist`);
    }
    const holdsPlugins = role === 'plugins' || (role === 'resource' && place.holdsPlugins);
    if (statsOf(real)?.isDirectory()) {
      if (role === 'file') return;
      await this.add(place, real, undefined, holdsPlugins);
      if (real !== join(dir, path)) replace(relative(dir, real));
      return;
    }
    if (!statsOf(real)?.isFile()) throw new InputError(`${subject} is not a file`);
    const target = join(staged, nameIn(root, join(dir, path)));
    await copyInto(real, target);
    if (role === 'resource')
      refuseAliasBomb(readText(root, real) ?? '', nameIn(root, real), this.#job.budget);
    if (holdsPlugins)
      await this.#followPlugins(readText(root, real) ?? '', { ...place, file: nameIn(root, real) });
  }

  async #followPlugins(text: string, place: Place): Promise<void> {
    if (!this.#isNew(`${place.staged}:${place.dir}:${text}`)) return;
    for (const value of readDocuments(text, place.file, this.#job.budget).flatMap((document) =>
      itemsOf(document.value),
    )) {
      if (textLike(value, 'apiVersion').endsWith('builtin')) {
        if (referencesIn(value).some(({ path }) => isRemote(path)))
          throw new InputError(`${place.file}: a generator or transformer may not name a URL`);
        await this.#follow(value, { ...place, holdsPlugins: false });
      } else {
        // An external plugin may read any file, so copy the whole folder.
        await copyFolder(place.root, place.dir, join(place.staged, nameIn(place.root, place.dir)));
      }
    }
  }

  async #addRemote({ path, role }: Reference, place: Place, from: string): Promise<string> {
    const shown = `${place.file}: ${path.split('?')[0]}`;
    const { downloadIfFile, openRemoteBase, parseRemoteBase } = await import('./kustomize-remote.ts');
    const body = await downloadIfFile(this.#job, { path, role }, shown);
    if (body !== undefined) {
      const target = join(from, randomUUID(), basename(new URL(path).pathname) || 'file');
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, body);
      if (role === 'resource') refuseAliasBomb(body.toString(), shown, this.#job.budget);
      if (role === 'plugins' || place.holdsPlugins) await this.#followPlugins(body.toString(), place);
      return target;
    }
    if (place.depth >= LIMITS.nesting)
      throw new InputError(`${shown}: remote bases nest more than ${LIMITS.nesting} deep`);

    const base = parseRemoteBase(path);
    const { repository, root } = await openRemoteBase(this.#job, base, place.repository);
    const staged = this.#remotes.get(root) ?? join(this.folder, `remote-${this.#remotes.size}`);
    this.#remotes.set(root, staged);
    const dir = confined(root, join(root, base.path), shown);
    if (dir === undefined) throw new InputError(`${shown} does not exist`);
    const tree = { repository, root, staged, depth: place.depth + 1 };
    return this.add(tree, dir, undefined, role === 'plugins' || place.holdsPlugins);
  }
}

/** Also refuses a path that leaves the root and re-enters by the root's name, since the copy has another name. */
function refuseEscape(path: string, { root, dir }: Place, subject: string): void {
  if (climbsOut(nameIn(root, dir), path)) throw new InputError(`${subject} is outside the repository`);
}
