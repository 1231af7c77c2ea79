import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../messages/errors.ts';
import type { Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import { isCommit, withTagPrefix } from '../formats/revisions.ts';
import { measure } from '../cache/sweep.ts';
import type { SignatureClaim } from './types.ts';
import { requireCommit } from './checkout.ts';
import { inMirror, openMirror, openWholeMirror, readFetching } from './mirror.ts';
import { listRefs } from './remote.ts';
import { commitOf, refNamed } from './resolve.ts';
import { firstUnsigned, isAllowedKey } from './signed-history.ts';

const GPG_OPTIONS = 'batch\nno-autostart\nlock-never\nno-auto-check-trustdb\ntrust-model always\n';
const FAULTS = {
  BADSIG: 'has a bad signature',
  EXPSIG: 'has an expired signature',
  EXPKEYSIG: 'is signed with the expired key',
  REVKEYSIG: 'is signed with the revoked key',
  NO_PUBKEY: 'is signed with a key that argocd-gpg-keys-cm does not contain:',
};

/** Throws unless the commit, or the annotated tag that names it, has a good signature by one of the project's keys. */
export async function requireSignature(
  job: Job,
  repository: Repository,
  claim: SignatureClaim,
): Promise<void> {
  requireCommit(claim.commit);
  const tag = await annotatedTagOf(job, repository, claim);
  const [kind, id] = tag === undefined ? ['commit', claim.commit] : ['tag', tag.id];
  const refusal = (cause: string): InputError =>
    new InputError(
      `${kind} ${tag?.name ?? id} of ${repository.url} ${cause}, and the project requires a signature`,
    );
  const mirror = await (claim.wholeHistory ? openWholeMirror : openMirror)(job, repository);
  const object = await readFetching(job, mirror, id, async () => {
    const { ok, stdout } = await inMirror(job, mirror, ['cat-file', kind, id]);
    return ok ? stdout.toString() : undefined;
  });
  // `ls-remote` said where the tag points, but that answer is not signed. The tag object's first line is.
  if (tag !== undefined && !object.startsWith(`object ${claim.commit}\n`))
    throw refusal(`does not point at ${claim.commit}`);
  const gpg = await job.options.findProgram('gpg');
  const withKeys = { env: { GNUPGHOME: await keyring(job, gpg) }, config: [['gpg.program', gpg] as const] };
  const { ok, stderr } = await inMirror(job, mirror, [`verify-${kind}`, '--raw', id], withKeys);
  const status = (name: string): string[] | undefined =>
    new RegExp(`^\\[GNUPG:\\] ${name} (.*)$`, 'm').exec(stderr)?.[1]?.split(' ');
  for (const [name, fault] of Object.entries(FAULTS))
    if (status(name)) throw refusal(`${fault} ${status(name)?.[0]}`);
  const valid = status('VALIDSIG');
  if (!ok || valid === undefined || !status('GOODSIG')) throw refusal('is not signed with GnuPG');
  // The signing key may be a subkey; the last field is its primary key.
  if (!isAllowedKey([valid[0], valid.at(-1)], claim.keyIds))
    throw refusal(`is signed with the key ${valid[0]?.slice(-16)}, which is not among the project's keys`);
  const unsigned = claim.wholeHistory ? await firstUnsigned(job, mirror, claim, withKeys) : undefined;
  if (unsigned !== undefined)
    throw new InputError(
      `commit ${unsigned} in the history of ${repository.url} has no good signature by one of the project's keys, and gpg.mode is strict: review it, then push a signed commit with the trailer Argocd-gpg-seal`,
    );
}

async function annotatedTagOf(
  job: Job,
  repository: Repository,
  { commit, targetRevision, tagPrefix }: SignatureClaim,
): Promise<{ name: string; id: string } | undefined> {
  if (['', 'HEAD'].includes(targetRevision) || isCommit(targetRevision)) return undefined;
  const refs = await listRefs(job, repository);
  const name = (await refNamed(refs, withTagPrefix(targetRevision, tagPrefix), tagPrefix)) ?? '';
  const id = refs.get(name);
  if (id === undefined || !refs.has(`${name}^{}`) || commitOf(refs, name) !== commit) return undefined;
  return { name: name.replace('refs/tags/', ''), id };
}

/** A GnuPG home with the keys of `argocd-gpg-keys-cm`. It is a copy of the cached one, because gpg writes to it. */
async function keyring(job: Job, gpg: string): Promise<string> {
  const keys = Object.values(job.caller.access.gpgKeys ?? {});
  const entry = await job.entry(['keyring', keys], async (home, shared) => {
    writeFileSync(join(home, 'gpg.conf'), GPG_OPTIONS);
    // Import one by one and ignore failures, so that one unreadable key does not disable the others.
    for (const key of keys) await shared.compute(gpg, ['--import'], { env: { GNUPGHOME: home }, input: key });
    return measure(home);
  });
  const copy = job.scratch();
  cpSync(entry, copy, { recursive: true });
  return copy;
}
