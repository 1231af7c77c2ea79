#!/usr/bin/env node
// A replacement for Argo CD's program of the same name: it prints a token for EKS, GKE or AKS. It runs as a
// separate process because each cluster's Secret sets its own environment variables for the cloud SDK.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { type Send, withHttp } from '../http/client.ts';
import type { Token } from '../http/cloud/oauth.ts';
import { InputError, messageOf } from '../messages/errors.ts';

const TEXT = { type: 'string' } as const;

async function tokenOf(send: Send): Promise<Token> {
  const options = { 'cluster-name': TEXT, 'role-arn': TEXT, profile: TEXT };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [cloud] = positionals;
  if (cloud === 'gcp') return (await import('../http/cloud/gke.ts')).gkeToken(send);
  if (cloud === 'azure') return (await import('../http/cloud/azure.ts')).aksToken(send);
  const { 'cluster-name': clusterName, 'role-arn': roleArn, profile } = values;
  if (cloud !== 'aws' || !clusterName)
    throw new InputError(
      'usage: argocd-k8s-auth gcp | azure | aws --cluster-name NAME [--role-arn ARN] [--profile NAME]',
    );
  return (await import('../http/cloud/eks.ts')).eksToken(send, {
    clusterName,
    roleArn,
    profile: profile || undefined,
  });
}

// The last line on stderr is shown in the app's status, so no SDK warning may follow it.
process.removeAllListeners('warning');
try {
  const bundle = process.env['AWS_CA_BUNDLE'];
  const trust = { extraCa: bundle ? readFileSync(bundle, 'utf8') : undefined };
  const options = { timeoutMs: 20_000, largestAnswerMib: 1, sameOriginOnly: true, tlsFor: () => trust };
  const { token, expiresAt } = await withHttp(options, tokenOf);
  const status = { token, expirationTimestamp: new Date(expiresAt).toISOString() };
  const asked = /client\.authentication\.k8s\.io\/\w+/.exec(process.env['KUBERNETES_EXEC_INFO'] ?? '')?.[0];
  const apiVersion = asked ?? 'client.authentication.k8s.io/v1beta1';
  process.stdout.write(JSON.stringify({ apiVersion, kind: 'ExecCredential', status }));
} catch (error) {
  process.stderr.write(`${messageOf(error).replaceAll(/\s+/g, ' ')}\n`);
  process.exitCode = 1;
}
