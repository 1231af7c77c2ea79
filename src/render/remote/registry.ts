import { createHash } from 'node:crypto';
import { type Answer, jsonOf } from '../../http/answer.ts';
import { parseUrl } from '../../http/url.ts';
import { InputError } from '../../messages/errors.ts';
import { fieldAt } from '../../formats/fields.ts';
import { withRegistryLogin } from '../../workspace/access/cloud-logins.ts';
import { basicAuthorization, type Repository } from '../../workspace/access/credentials.ts';
import type { RenderJob } from '../job.ts';
import { requireSuccess, send } from '../../workspace/access/send.ts';

const MANIFEST_TYPES =
  'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json';
const MOST_PAGES = 1000;
const NO_SUCH_METHOD = [405, 501];

export function isDigest(reference: string): boolean {
  return /^sha256:[0-9a-f]{64}$/.test(reference);
}

function digestOfBytes(bytes: Buffer): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

/** A client for one repository of an OCI registry. It logs in when it is challenged. */
export class Registry {
  readonly #job: RenderJob;
  readonly #repository: Repository;
  readonly #base: URL;
  #authorization: string | undefined;

  constructor(job: RenderJob, repository: Repository) {
    const [, host, name] = /^(?:oci:\/\/)?([\w.:[\]-]+)\/([\w./-]+?)\/?$/.exec(repository.url) ?? [];
    if (host === undefined) throw new InputError(`${repository.url} is not of the form oci://host/name`);
    const scheme = repository.credentials.insecureOCIForceHttp ? 'http' : 'https';
    this.#job = job;
    this.#repository = repository;
    this.#base = parseUrl(`${scheme}://${host === 'docker.io' ? 'registry-1.docker.io' : host}/v2/${name}/`);
  }

  /** A tag cannot contain `+`, so Helm writes `_` instead. This turns it back, to give valid versions. */
  async tags(): Promise<string[]> {
    const tags: unknown[] = [];
    let next: string | undefined = 'tags/list';
    for (let page = 0; next !== undefined; page++) {
      if (page === MOST_PAGES) throw new Error(`${this.#repository.url} has too many tags to list`);
      const answer = await this.#get(next, `the tags of ${this.#repository.url}`);
      tags.push(fieldAt(jsonOf(answer), 'tags') ?? []);
      next = /<([^>]+)>;\s*rel="?next/.exec(String(answer.header('link')))?.[1];
    }
    return tags.flat().map((tag) => String(tag).replaceAll('_', '+'));
  }

  /** Tries HEAD first, because Docker Hub counts a GET as a pull. Some registries lack HEAD or the digest header. */
  async digestOf(tag: string): Promise<string> {
    const subject = `${tag} of ${this.#repository.url}`;
    const answer = await this.#ask(`manifests/${this.#nameOf(tag)}`, subject, 'HEAD');
    if (!NO_SUCH_METHOD.includes(answer.status)) requireSuccess(answer, subject);
    const digest = answer.header('docker-content-digest') ?? '';
    return isDigest(digest) ? digest : digestOfBytes((await this.manifest(tag)).body);
  }

  manifest(reference: string): Promise<Answer> {
    return this.#content('manifests', this.#nameOf(reference));
  }

  #nameOf(reference: string): string {
    const name = reference.replaceAll('+', '_');
    if (!isDigest(name) && !/^\w[\w.-]{0,127}$/.test(name))
      throw new InputError(`${this.#repository.url}: "${reference}" is neither a tag nor a digest`);
    return name;
  }

  async blob(digest: string): Promise<Buffer> {
    if (!isDigest(digest)) throw new InputError(`${this.#repository.url}: a layer has no SHA-256 digest`);
    return (await this.#content('blobs', digest)).body;
  }

  async #content(kind: string, reference: string): Promise<Answer> {
    const subject = `${reference} of ${this.#repository.url}`;
    const answer = await this.#get(`${kind}/${reference}`, subject);
    if (isDigest(reference) && digestOfBytes(answer.body) !== reference)
      throw new Error(`${subject}: the content does not match its digest`);
    return answer;
  }

  async #get(path: string, subject: string): Promise<Answer> {
    return requireSuccess(await this.#ask(path, subject), subject);
  }

  async #ask(path: string, subject: string, method?: 'HEAD'): Promise<Answer> {
    const url = parseUrl(path, this.#base);
    if (url.origin !== this.#base.origin)
      throw new Error(`${subject}: the next page of the list is on another host`);
    const { credentials } = this.#repository;
    const ask = (): Promise<Answer> =>
      send(this.#job, url.href, {
        method,
        credentials,
        accept: MANIFEST_TYPES,
        authorization: this.#authorization,
      });
    const answer = await ask();
    if (answer.status !== 401 || !answer.place.startsWith(this.#base.href)) return answer;
    this.#authorization = await this.#logIn(String(answer.header('www-authenticate')));
    return ask();
  }

  async #logIn(challenge: string): Promise<string | undefined> {
    const { url, credentials } = this.#repository;
    if (!/^bearer /i.test(challenge)) return basicAuthorization(credentials);
    const field = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`).exec(challenge)?.[1] ?? '';
    const realm = parseUrl(field('realm'));
    if (realm.protocol === 'http:' && this.#base.protocol === 'https:')
      throw new Error(`${url}: the registry asks for a login without TLS`);
    for (const name of ['service', 'scope']) if (field(name)) realm.searchParams.set(name, field(name));
    const login = credentials.useAzureWorkloadIdentity
      ? await withRegistryLogin(this.#job, credentials, realm, field('service'))
      : credentials;
    const answer = await send(this.#job, realm.href, {
      credentials,
      authorization: basicAuthorization(login),
    });
    const grant = jsonOf(requireSuccess(answer, `login to ${url}`));
    return `Bearer ${String(fieldAt(grant, 'token') ?? fieldAt(grant, 'access_token'))}`;
  }
}
